// What a thread keeps for its watched calls, and their counting once they have ended.
//
// Only the owning thread calls; once it is gone, any one thread may. A function that says nothing
// else runs on the slow path. The others must run while the watcher is `busy`, which keeps a signal
// handler's hooks out.
#ifndef CPROF_WATCH_WATCHER_H
#define CPROF_WATCH_WATCHER_H

#include "runtime/record/node_map.h"
#include "runtime/watch/recent_samples.h"
#include "runtime/watch/tally.h"

struct watcher {
    uintptr_t busy; // the stack pointer of the hook that is at work on a watched call, or 0
    struct watched_call *free_calls;
    uint32_t thread; // its number
    struct tally *tallies;
    struct recent_samples recent; // the timer's, in light mode; with no items until its first
    struct arena *arena;
};

// For a new trace, in a forked child too.
void watchers_start(void);

// Sets `hot` up for a new thread, which may have taken the watcher over.
void watcher_start(struct watcher *watcher, struct arena *arena);
void watcher_release(struct watcher *watcher);

// If `function` is watched, lets watcher_tally_at find it by the hook site of `like`, and returns
// true. `home` is the function's module.
bool watcher_arm(struct node_map *map, const struct node *like, const struct module *home);

HOT_INLINE struct tally *watcher_tally_at(uintptr_t hook_site)
{
    struct node *node = hot_find(hot_key(context_hash_of(NULL), hook_site, SITE_OF_WATCH, 0));

    return node != NULL && node->entry.span != 0 ? node->tally : NULL;
}

// Gives the thread a free call, unless too many are open in the process.
void watcher_add_free_call(struct watcher *watcher);

// While busy, and there is one.
HOT_INLINE struct watched_call *watcher_take_call(struct watcher *watcher, struct tally *tally,
                                                  uintptr_t hook_site)
{
    struct watched_call *call = watcher->free_calls;

    watcher->free_calls = call->next;
    call->tally = tally;
    call->watch = tally->watch->number;
    call->thread = watcher->thread;
    call->hook_site = hook_site;
    call->flags = TRACE_CALL_LEFT; // until an exit hook says otherwise
    call->reading.ticks = 0;
    return call;
}

HOT_INLINE void watcher_free_call(struct watcher *watcher, struct watched_call *call)
{
    call->next = watcher->free_calls;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    watcher->free_calls = call;
}

// While busy: counts and frees a call that has ended. False if that needs the slow path.
HOT_INLINE bool watcher_count_quickly(struct watcher *watcher, struct watched_call *call)
{
    struct tally *tally = call->tally;

    if (tally->owner != watcher ||
        call->duration > __atomic_load_n(&tally->watch->in_trace.least_slow, __ATOMIC_RELAXED) ||
        !tally_add_quickly(tally, call))
        return false;
    watcher_free_call(watcher, call);
    return true;
}

// Counts and frees `hot.ended_calls`. `chunk` is the number of the thread's present one.
void watcher_count(struct watcher *watcher, uint32_t chunk);

// A tick of the timer's, while a watched call is open.
void watcher_note_sample(struct watcher *watcher, uint32_t record, uint64_t weight);

#endif
