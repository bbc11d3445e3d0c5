// In light mode: the open regions and calls of generated code on one stack.
//
// Nothing tells when the function that began one returns, and it then moves up to that function's
// caller. So each remembers the innermost machine frames that it began in, its anchors, and is open
// in the first of them that a later walk meets.
#ifndef CPROF_CODE_NAMED_FRAMES_H
#define CPROF_CODE_NAMED_FRAMES_H

#include "runtime/code/walker.h"

enum { MOST_ANCHORS = 5, LARGEST_GAP_PAST_ANCHORS = 1 << 16 };

struct anchor {
    uintptr_t end, return_address, function; // these tell one machine frame from another
    uintptr_t address;                       // inside its call that led to the named frame
};

struct named_frame {
    uint32_t name;
    uint32_t anchor_count;
    uintptr_t code;          // as in a struct call
    uintptr_t end;           // of the stack that the anchors cover
    struct registers caller; // which began it
    struct anchor anchors[MOST_ANCHORS];
};

struct named_frames {
    struct named_frame *items; // the outermost first
    uint32_t count, capacity;
    uint64_t unkept; // further in, for which there was no room
};

static inline const struct anchor *named_frame_anchor(const struct named_frame *named,
                                                      const struct machine_frame *frame)
{
    for (uint32_t i = 0; i < named->anchor_count; i++) {
        const struct anchor *anchor = &named->anchors[i];

        if (anchor->end == frame->end && anchor->return_address == frame->return_address &&
            anchor->function == frame->function)
            return anchor;
    }
    return NULL;
}

// For a walk that has met none of its anchors so far. If they have all returned, the first frame
// past them stands in, unless that is so far away as to be on another stack.
static inline bool named_frame_is_in(const struct named_frame *named,
                                     const struct machine_frame *frame)
{
    return named_frame_anchor(named, frame) != NULL ||
           (frame->end > named->end && frame->sp <= named->end + LARGEST_GAP_PAST_ANCHORS);
}

#endif
