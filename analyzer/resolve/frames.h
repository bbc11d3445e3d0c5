// Which of a profile's functions the code at a place is in, for a light trace, which has no shadow
// stack to say. A pair's caller and a sample's frames are both found so, and therefore agree.
//
// A place is in its machine function, and in the inlined functions of its DWARF chain that have
// hooks. The pairs show which those are, so all of an image's are learned before any is asked
// about.
#ifndef CPROF_RESOLVE_FRAMES_H
#define CPROF_RESOLVE_FRAMES_H

#include "analyzer/resolve/hook_nesting.h"

// For one image. Zeroed, but for `resolver`.
struct frames {
    struct resolver *resolver;
    struct map hosts;    // by module and start: a machine function's row
    struct map inlined;  // by origin: an inlined function's row, if it has hooks
    struct map inliners; // by module and start: the machine functions in which inlined hooks ran
    struct hook_nesting nesting;
};

// An inlined call that is open at a place.
struct inlined_call {
    uint32_t function;
    struct origin made_at;
    struct origin own; // the level of the place that is in this function
};

enum { MOST_INLINED_CALLS = 64 };

struct inlined_calls {
    size_t count;
    struct inlined_call items[MOST_INLINED_CALLS]; // the innermost first
    bool is_unknown;                               // there may be more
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

// The calls of inlined functions with hooks that are open at that level of a place.
void frames_find_inlined(struct frames *frames, struct origin origin, struct inlined_calls *calls);

// Whether the place is in the code that starts a process or a thread, given that all of its callers
// are.
bool frames_is_start_code(struct frames *frames, uint32_t place, bool is_outermost);

void frames_free(struct frames *frames);

#endif
