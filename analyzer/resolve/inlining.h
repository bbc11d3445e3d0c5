// What debug information proves about an inlined call that the runtime took to be open.
//
// An inlined call that a longjmp or an exception ended leaves no sign on the machine's stack, so
// the runtime names it as the parent of later calls. But where such a call is made, the chain of
// inlined instances lacks that parent.
#ifndef CPROF_RESOLVE_INLINING_H
#define CPROF_RESOLVE_INLINING_H

#include "analyzer/resolve/resolver.h"

enum standing {
    STANDING_UNKNOWN,
    STANDING_CALLER, // it made the call, perhaps through inlined code that has no hooks
    STANDING_DEAD,
};

// Of the function that calls its entry hook at `hook_place`, when a call is made at `origin`.
// `known` remembers the answers, and belongs to the caller.
enum standing inlining_standing(const struct resolver *resolver, struct map *known,
                                struct origin origin, uint32_t hook_place);

#endif
