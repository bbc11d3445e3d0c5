// Regions and calls of generated code: frames that have a name and no machine frame.
//
// One lives in the machine frame of the call below it, and dies with that in a jump. If that call
// returns, it moves up to the caller. Any thread or signal handler may call these.
#ifndef CPROF_ENTRY_NAMED_CALLS_H
#define CPROF_ENTRY_NAMED_CALLS_H

#include "runtime/hot/caller.h"

void named_begin_region(const struct caller *caller, const char *text);

// The innermost with this name, or with any if it is NULL.
void named_end_region(const struct caller *caller, const char *text);

void named_enter_code(const struct caller *caller, uintptr_t address);

// Also leaves the generated code that has been entered since.
void named_leave_code(const struct caller *caller, uintptr_t address);

#endif
