// Which inlined call is open at a place, by the machine code alone: every way back from there
// leads, past as many entry hooks as exit hooks, to that call's entry hook. This serves where DWARF
// is missing, and on line 0, where a compiler has merged code and names only what its copies share.
#ifndef CPROF_RESOLVE_HOOK_NESTING_H
#define CPROF_RESOLVE_HOOK_NESTING_H

#include "analyzer/resolve/resolver.h"

// An entry hook that has run.
struct hook_call {
    uint32_t place;
    uint32_t function; // NONE if it ran for several
    bool is_inlined;
};

// For one image. Zeroed, it knows of no hook.
struct hook_nesting {
    ARRAY(struct hook_call) hooks;
    ARRAY(struct machine_function *) bodies;
    struct map hook_index, body_index, answers;
};

// All are added before the first question.
void hook_nesting_add(struct hook_nesting *nesting, const struct resolver *resolver,
                      struct hook_call hook);

// The innermost call that is open before the instruction at `place`. NULL if no way back is found,
// or if the ways lead to different functions.
const struct hook_call *hook_nesting_find(struct hook_nesting *nesting,
                                          const struct resolver *resolver, uint32_t place);

void hook_nesting_free(struct hook_nesting *nesting);

#endif
