// A task made by `clone` with CLONE_VM and no thread-local storage of its own shares its parent's,
// and with it `hot`. Its calls cannot be recorded while the parent runs, so they are dropped.
//
// Its stack keeps it off the hot path, except in light mode. These keep it out of the slow one.
// They touch no vector register, and any task or signal handler may call them.
#ifndef CPROF_PROCESS_FOREIGN_TASKS_H
#define CPROF_PROCESS_FOREIGN_TASKS_H

#include <stdbool.h>

// Whether the caller is such a task. A vfork child is not: its parent waits for it.
bool foreign_task_is_calling(void);

void foreign_task_drop_call(void);

// Bracket a `clone` with these flags.
void foreign_tasks_before_clone(int flags);
void foreign_tasks_after_clone(void);

#endif
