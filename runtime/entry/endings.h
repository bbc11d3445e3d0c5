// Records how this process ends, and how the children that it reaps have ended.
//
// An `ending` is as in struct trace_outcome. Any thread, signal handler or vfork child may call.
// They leave errno as it was.
#ifndef CPROF_ENTRY_ENDINGS_H
#define CPROF_ENTRY_ENDINGS_H

#include <stdbool.h>
#include <stdint.h>

// The last step before an exit or an exec. Brings the trace up to the present.
void ending_announce(uint32_t ending);

// The same, for an exec of a program that has a name.
void ending_announce_exec(const char *program, bool is_searched_for, char *const environment[]);

// After an exec that failed.
void ending_retract(void);

void ending_note_child(uint32_t pid, uint32_t ending);

#endif
