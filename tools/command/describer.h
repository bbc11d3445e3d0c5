// Starts the describer for `cprof run --watch`: cprof-analyze, in a process of its own, which tells
// the runtime the types and places of arguments. See trace_arguments.h.
#ifndef CPROF_COMMAND_DESCRIBER_H
#define CPROF_COMMAND_DESCRIBER_H

// Sets the variable that leads to it, or else says why there will be no values. It is no child of
// this process, unless this adopts orphans, and it ends soon after this process does.
void describer_start(void);

#endif
