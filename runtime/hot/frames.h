// Finding one's way among the frames of a shadow stack.
#ifndef CPROF_HOT_FRAMES_H
#define CPROF_HOT_FRAMES_H

#include "runtime/hot/hot.h"

static inline bool frame_is_root(const struct frame *frame)
{
    return frame->previous == NULL;
}

// Whether it runs in no machine frame: it is the root, or only named calls lie between them.
static inline bool frame_is_base(const struct frame *frame)
{
    return frame->sp <= NAMED_MARK;
}

// Where its machine frame ends; only roughly if its node is uneven.
static inline uintptr_t frame_end(const struct frame *frame)
{
    return frame->sp + frame->node->frame_size;
}

// The frame that began the machine frame that `frame` runs in.
static inline struct frame *frame_host(struct frame *frame)
{
    frame = frame_native(frame);
    while ((frame->node->flags & TRACE_RECORD_INLINED) && !frame_is_base(frame->previous))
        frame = frame_native(frame->previous);
    return frame;
}

// The next one on the way up to `top`.
static inline struct frame *frame_above(const struct frame *frame, const struct frame *top)
{
    while (top != NULL && top->interrupted != frame)
        top = top->interrupted;
    return top != NULL ? frame->handler : frame->next;
}

#endif
