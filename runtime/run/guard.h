// Keeps a trace read-only while it is mapped, so that its owner's `>` or `cp` fails. Truncating
// the file would kill its program with SIGBUS. Modes do not bind root, whose traces are left alone.
// If root copies another trace over a live one and the program survives, it stops recording.
//
// Any thread may call, and the `cprof` command too.
#ifndef CPROF_RUN_GUARD_H
#define CPROF_RUN_GUARD_H

#include <stdbool.h>

// Returns whether it has changed the mode.
bool guard_raise(int descriptor);

// Once the trace says that its process has ended.
void guard_lower(int descriptor);

// Opens a regular file for reading and writing, with its guard lowered for that moment; or for
// good, if its process was killed. Returns a descriptor or a negative error.
int guard_open(const char *path);

#endif
