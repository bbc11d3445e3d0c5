// gcc drops a clone's result if no caller uses it, and its DWARF does not say so. A caller that
// reads the result's register straight after the call shows that the result is still there.
#ifndef CPROF_ARGUMENTS_CALLERS_H
#define CPROF_ARGUMENTS_CALLERS_H

#include "analyzer/arguments/paths.h"

// Looks in `callers` for direct calls of `function`. `result` is rax or xmm0.
bool some_caller_reads(const struct code_reader *code, const struct range_map *callers,
                       uint64_t function, struct trace_place result);

#endif
