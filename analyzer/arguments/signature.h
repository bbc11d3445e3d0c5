// Makes the signature by which the runtime records a function's arguments and result.
#ifndef CPROF_ARGUMENTS_SIGNATURE_H
#define CPROF_ARGUMENTS_SIGNATURE_H

#include "analyzer/symbols/symbols.h"
#include "trace_arguments.h"

// For the function that starts at `address`; NULL if it has no usable debug information. The caller
// frees it. A value that cannot be known has no place, nor has any on a machine other than x86-64.
struct trace_signature *signature_describe(struct binary *binary, uint64_t address);

#endif
