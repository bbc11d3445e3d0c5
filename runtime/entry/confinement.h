// Follows a program that takes rights away from itself: by a seccomp filter, by seccomp's strict
// mode, or by forbidding itself the processor's counter.
//
// From then on the runtime makes only the system calls that are left to it. Where it cannot work
// with those, it stops recording, and counts the further calls as dropped.
#ifndef CPROF_ENTRY_CONFINEMENT_H
#define CPROF_ENTRY_CONFINEMENT_H

#include <stdbool.h>

// Whether this system call may confine the program.
bool confinement_may_follow(long number, const long arguments[6]);

// Makes such a call for the program. Returns the kernel's result.
long confinement_enter(long number, const long arguments[6]);

// Likewise, mlockall.
long confinement_lock_memory(int flags);

#endif
