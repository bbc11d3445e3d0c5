#include "runtime/record/unnoted_waits.h"

#include "runtime/hot/frames.h"

// A call that began between two waits keeps them apart, until it has ended too soon to be shown.
static void join_neighbours(struct unnoted_waits *waits)
{
    const struct frame *frame = hot.top;

    for (unsigned later = waits->count - 1; later > 0; later--) {
        struct unnoted_wait *earlier = &waits->items[later - 1];

        while (!frame_is_root(frame) && frame->since.ticks >= earlier[1].ticks)
            frame = frame->previous;
        if (!frame_is_root(frame) && frame->since.ticks >= earlier->ticks)
            continue;
        earlier->blocked += earlier[1].blocked;
        earlier->preempted += earlier[1].preempted;
        waits->count--;
        for (unsigned index = later; index < waits->count; index++)
            waits->items[index] = waits->items[index + 1];
    }
}

void unnoted_waits_add(struct unnoted_waits *waits, struct unnoted_wait wait)
{
    waits->items[waits->count++] = wait;
    if (hot.least_shown != 0)
        join_neighbours(waits);
}
