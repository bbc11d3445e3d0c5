// A thread's open watched calls in light mode, which has no shadow stack, and their timeline.
//
// Calls are known by their stack pointers. Those that are open on the timeline lie one inside the
// other. One that a hook further out shows to be off the running stack is *detached*: it has been
// left by a jump, or its fiber is suspended, and then its exit hook may still come. An ended call is
// put on `hot.ended_calls`. The rules of watcher.h apply.
#ifndef CPROF_WATCH_LIGHT_CALLS_H
#define CPROF_WATCH_LIGHT_CALLS_H

#include "runtime/watch/watcher.h"

enum { DETACHED_CHAINS = 64 };

// All zeros is none.
struct light_calls {
    struct watched_call *top; // `next` leads outward
    uint32_t depth;
    uint32_t detached_count;
    uintptr_t unseen_below; // a call at or below this stack pointer was not opened; or 0
    struct steady_clock clock;
    struct cpu_reading reading; // the latest
    uint64_t ticks;             // of the last event
    struct trace_chunk *chunk;
    uint32_t chunks;
    bool has_no_timeline;
    struct watched_call *detached[DETACHED_CHAINS];
};

// Whether the timeline has room for what one of the functions below writes for one call.
bool light_calls_have_room(const struct light_calls *calls);
void light_calls_make_room(struct light_calls *calls);

// The rest of these run while busy, and need that room.

// Before an entry, whether or not its call is opened.
void light_calls_arrive(struct light_calls *calls, const struct call *entry);

// `call` has its arguments. If `reads_cpu`, it will know its waiting.
void light_calls_open(struct light_calls *calls, struct watched_call *call, const struct call *entry,
                      bool reads_cpu);

// Makes the call that this exit hook is of the top one. False if there is none.
bool light_calls_find(struct light_calls *calls, const struct call *exit);

void light_calls_end_top(struct light_calls *calls, uint64_t now);

// Frees the detached calls, as there are no other free ones.
void light_calls_drop_detached(struct light_calls *calls, struct watcher *watcher);

// Once the thread is gone.
void light_calls_release(struct light_calls *calls, struct watcher *watcher);

#endif
