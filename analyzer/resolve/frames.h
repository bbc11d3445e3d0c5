// Which of a profile's functions the code at a place is in, for a light trace, which has no shadow
// stack to say. A pair's caller and a sample's frames are both found so, and therefore agree.
//
// A place is in its machine function, and in the inlined functions of its DWARF chain that have
// hooks. The pairs show which those are, so all of an image's are learned before any is asked
// about.
#ifndef CPROF_RESOLVE_FRAMES_H
#define CPROF_RESOLVE_FRAMES_H

#include "analyzer/resolve/resolver.h"

// For one image. Zeroed, but for `resolver`.
struct frames {
    struct resolver *resolver;
    struct map hosts;   // by module and start: a machine function's row
    struct map inlined; // by origin: an inlined function's row, if it has hooks
};

struct pair {
    uint32_t caller; // or NONE
    uint32_t callee; // NONE if these calls are counted in another record
    struct origin origin;
    bool is_from_outside; // the caller has no hooks
};

void frames_learn(struct frames *frames, const struct trace_record *record);
struct pair frames_pair(struct frames *frames, const struct trace_record *record);

// The machine function that holds the place.
uint32_t frames_host(struct frames *frames, uint32_t place);

// Whether that function has hooks. This makes no row for it.
bool frames_has_hooks(struct frames *frames, uint32_t place);

// The function at a level of the place other than its outermost, or NONE if it has no hooks there.
uint32_t frames_inlined(struct frames *frames, struct origin origin);

// Whether the place is in the code that starts a process or a thread, given that all of its callers
// are.
bool frames_is_start_code(struct frames *frames, uint32_t place, bool is_outermost);

void frames_free(struct frames *frames);

#endif
