// What happens in a program, as the hooks report it when the hot path cannot serve.
//
// Any thread or signal handler may call these, at any time from the loader's first steps to the
// process's last. They leave errno as it was.
#ifndef CPROF_CORE_EVENTS_H
#define CPROF_CORE_EVENTS_H

#include "runtime/core/calibration.h"

void event_enter(const struct call *call, hook_exercise *exercise);
void event_exit(const struct call *call, hook_exercise *exercise);

// The hot path found the thread's deadline past.
void event_overdue(hook_exercise *exercise);

// From the library's constructor and destructor.
void event_library_start(void);
void event_library_finish(void);

#endif
