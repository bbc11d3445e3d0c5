// One routine's instructions, with the calls of hooks picked out.
#ifndef CPROF_RESOLVE_LISTING_H
#define CPROF_RESOLVE_LISTING_H

#include "analyzer/base/array.h"
#include "analyzer/symbols/code.h"

enum role {
    ROLE_PLAIN,
    ROLE_BLOCK_HOOK,
    ROLE_ENTRY_HOOK,
    ROLE_EXIT_HOOK,
    ROLE_END,    // a call that never returns
    ROLE_EXEC,   // a call that returns only if it fails
    ROLE_SETJMP, // one that may return again
    ROLE_FORK,   // likewise, and so may those that led to it
};

// A hook's call has FLOW_ONWARD, and one that never returns FLOW_TRAP.
struct step {
    uint64_t address, end;
    uint64_t target; // of a call or jump, if it is known to be in this binary; else 0
    enum flow flow;
    enum role role;
    bool is_computed; // a call or jump whose target is chosen as it runs
    bool is_imported; // a call that the loader binds
};

// A zeroed listing is empty.
struct listing {
    struct routine routine;
    ARRAY(struct step) steps;
    bool is_whole; // all of it was understood
};

// Replaces what the listing held.
void listing_read(struct listing *listing, struct binary *binary, const struct routine *routine);

static inline bool routine_holds(const struct routine *routine, uint64_t address)
{
    return address >= routine->start && address < routine->end;
}

#endif
