// Runs a tracker along the straight code at the two ends of an x86-64 function.
#ifndef CPROF_ARGUMENTS_PATHS_H
#define CPROF_ARGUMENTS_PATHS_H

#include "analyzer/arguments/tracker.h"
#include "analyzer/elf/elf_file.h"
#include "runtime/decode/instruction.h"

struct code_reader {
    void *context;
    struct bytes (*bytes_at)(void *context, uint64_t address);
    struct bytes (*constants_at)(void *context, uint64_t address); // empty if they may change
    bool (*calls_stack_failure)(void *context, const struct instruction *call);
};

bool code_decode(const struct code_reader *code, uint64_t address, struct instruction *instruction);

bool code_operands(const struct code_reader *code, const struct instruction *instruction,
                   struct operation *operation);

// From a function's start up to its first call. Returns that call's return address; or 0 if the
// way is not straight, or not understood. A branch may skip forward over straight code, as in the
// prologue of a variadic function.
uint64_t track_to_first_call(struct tracker *tracker, const struct code_reader *code,
                             uint64_t start);

// From a call's return address up to `ret`, through direct jumps and a stack protector's check.
// False if there is no such way.
bool track_to_return(struct tracker *tracker, const struct code_reader *code, uint64_t site);

#endif
