#include "analyzer/resolve/listing.h"

#include "analyzer/base/memory.h"

#include <string.h>

static const struct {
    const char *symbol;
    enum role role;
} roles[] = {
    {"__sanitizer_cov_trace_pc", ROLE_BLOCK_HOOK},
    {"__cyg_profile_func_exit", ROLE_EXIT_HOOK},
    {"__return__", ROLE_EXIT_HOOK},
    // In a static link, the symbol table prefers these names for the same code.
    {"cprof_hook_exit", ROLE_EXIT_HOOK},
    {"cprof_hook_return", ROLE_EXIT_HOOK},
    {"exit", ROLE_END},
    {"_exit", ROLE_END},
    {"_Exit", ROLE_END},
    {"abort", ROLE_END},
    {"pthread_exit", ROLE_END},
    {"longjmp", ROLE_END},
    {"siglongjmp", ROLE_END},
    {"__longjmp_chk", ROLE_END},
    {"__assert_fail", ROLE_END},
    {"__cxa_throw", ROLE_END},
    {"_Unwind_Resume", ROLE_END},
    {"execl", ROLE_EXEC},
    {"execle", ROLE_EXEC},
    {"execlp", ROLE_EXEC},
    {"execv", ROLE_EXEC},
    {"execve", ROLE_EXEC},
    {"execvp", ROLE_EXEC},
    {"execvpe", ROLE_EXEC},
    {"fexecve", ROLE_EXEC},
    {"setjmp", ROLE_SETJMP},
    {"_setjmp", ROLE_SETJMP},
    {"__sigsetjmp", ROLE_SETJMP},
    {"getcontext", ROLE_SETJMP},
    {"vfork", ROLE_SETJMP},
    {"fork", ROLE_FORK},
    {"_Fork", ROLE_FORK},
    {"forkpty", ROLE_FORK},
};

static enum role role_of(const char *symbol)
{
    for (size_t index = 0; symbol && index < COUNT_OF(roles); index++) {
        if (strcmp(roles[index].symbol, symbol) == 0)
            return roles[index].role;
    }
    return symbol && symbol_is_entry_hook(symbol) ? ROLE_ENTRY_HOOK : ROLE_PLAIN;
}

static struct step step_of(struct binary *binary, const struct routine *routine,
                           const struct instruction *instruction)
{
    struct step step = {.address = instruction->address,
                        .end = instruction->address + instruction->size,
                        .target = instruction->target,
                        .flow = instruction->flow};

    if (step.flow != FLOW_CALL && (step.flow != FLOW_JUMP || routine_holds(routine, step.target)))
        return step;

    struct destination destination = binary_destination(binary, instruction);

    step.target = destination.address;
    step.is_imported = destination.symbol && !destination.address;
    step.is_computed = !destination.symbol && !destination.address;
    if (step.flow == FLOW_CALL)
        step.role = role_of(destination.symbol);
    if (step.role == ROLE_BLOCK_HOOK || step.role == ROLE_ENTRY_HOOK || step.role == ROLE_EXIT_HOOK)
        step.flow = FLOW_ONWARD;
    if (step.role == ROLE_END)
        step.flow = FLOW_TRAP;
    return step;
}

void listing_read(struct listing *listing, struct binary *binary, const struct routine *routine)
{
    struct instruction instruction;
    uint64_t at = routine->start;

    listing->routine = *routine;
    listing->steps.count = 0;
    for (; routine_holds(routine, at) && binary_decode(binary, at, &instruction);
         at += instruction.size)
        array_append(&listing->steps, step_of(binary, routine, &instruction));
    listing->is_whole = at == routine->end;
}
