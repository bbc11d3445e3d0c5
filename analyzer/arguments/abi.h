// Where the System V calling convention for x86-64 puts arguments, at a function's first
// instruction.
#ifndef CPROF_ARGUMENTS_ABI_H
#define CPROF_ARGUMENTS_ABI_H

#include "analyzer/arguments/tracker.h"
#include "analyzer/dwarf/prototype.h"

// The places of a value's first two words. A word that is not known, or not passed, is nowhere.
struct passed {
    struct trace_place words[2];
    bool is_by_address; // the first place holds the value's address
};

// Fills `passed` for each parameter, up to the first that is in doubt, and returns how many.
// `taken` has a bit for each general register that holds an argument which the prototype lacks.
size_t abi_arguments(const struct prototype *prototype, unsigned taken, struct passed *passed);

// At `ret`. For a long double it is nowhere: no place stands for the x87's registers.
struct passed abi_result(const struct type *type);

bool abi_is_argument_register(struct trace_place place);

#endif
