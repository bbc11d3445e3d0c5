// A thread's open watched calls in light mode, which has no shadow stack, and their timeline.
//
// Calls are known by their stack pointers. Those that are open on the timeline lie one inside the
// other. One that a hook further out shows to be off the running stack is *detached*: it has been
// left by a jump, or its fiber is suspended, and then its exit hook may still come. The rules of
// watcher.h apply.
#ifndef CPROF_WATCH_LIGHT_CALLS_H
#define CPROF_WATCH_LIGHT_CALLS_H

#include "runtime/hot/timeline_events.h"
#include "runtime/hot/watched_events.h"
#include "runtime/watch/slow_calls.h"
#include "runtime/watch/watcher.h"

enum { DETACHED_CHAINS = 64, CALL_OWNERS = 4096, ROOM_FOR_LIGHT_CALL = 1024 };

// All zeros is none.
struct light_calls {
    struct watched_call *top; // `next` leads outward
    uint32_t depth;
    uint32_t detached_count;
    uintptr_t unseen_below; // a call at or below this stack pointer was not opened; or 0
    struct steady_clock clock;
    struct cpu_reading reading; // the latest
    uint64_t ticks;             // of the last event
    uint64_t switched_ticks;    // a call that was entered by then may be on another stack
    struct trace_chunk *chunk;
    uint32_t chunks;
    bool has_no_timeline;
    struct watched_call *detached[DETACHED_CHAINS];
};

// Which thread last entered a call at a stack pointer. A fiber may have taken its stack to another
// thread since a call of this one's, whose exit hook this one then never saw.
extern HIDDEN uint64_t light_call_owners[CALL_OWNERS];

HOT_INLINE uint64_t *light_call_owner(uintptr_t sp)
{
    return &light_call_owners[(sp * TRACE_HASH_SEED >> 32) % CALL_OWNERS];
}

HOT_INLINE uint64_t light_call_mark(const struct watched_call *call)
{
    return call->sp << 16 | (uint16_t)call->thread;
}

HOT_INLINE bool light_call_has_moved(const struct watched_call *call)
{
    uint64_t owner = __atomic_load_n(light_call_owner(call->sp), __ATOMIC_RELAXED);

    return (owner ^ light_call_mark(call)) - 1 < UINT16_MAX;
}

// See hot_state.h.
HOT_INLINE void light_calls_publish(const struct light_calls *calls)
{
    hot.watched_sp = calls->top != NULL           ? calls->top->sp
                     : calls->detached_count != 0 ? UINTPTR_MAX
                                                  : 0;
}

// The program has said that it switches stacks now.
HOT_INLINE void light_calls_note_switch(struct light_calls *calls)
{
    calls->switched_ticks = calls->ticks != 0 ? calls->ticks : 1;
}

// Whether there is a top call, and no sign that it is a suspended fiber's.
HOT_INLINE bool light_calls_top_is_on_this_stack(const struct light_calls *calls)
{
    return calls->top != NULL && calls->top->entered_ticks > calls->switched_ticks &&
           !light_call_has_moved(calls->top);
}

// Whether the timeline has room for what one of the functions below writes for one call.
HOT_INLINE bool light_calls_have_room(const struct light_calls *calls)
{
    return hot.cursor + ROOM_FOR_LIGHT_CALL < hot.cursor_limit || calls->has_no_timeline;
}

void light_calls_make_room(struct light_calls *calls);

// The rest of these run while busy, and need that room.

void light_calls_clear_way(struct light_calls *calls, const struct call *entry);

// Before an entry, whether or not its call is opened.
HOT_INLINE void light_calls_arrive(struct light_calls *calls, const struct call *entry)
{
    if (UNLIKELY(hot.watched_sp != 0 &&
                 (hot.watched_sp <= entry->sp || calls->detached_count != 0)))
        light_calls_clear_way(calls, entry);
}

HOT_INLINE void light_calls_push(struct light_calls *calls, struct watched_call *call)
{
    call->next = calls->top;
    calls->top = call;
    calls->depth++;
    hot.watched_sp = call->sp;
}

// `call` has its arguments. If `reads_cpu`, it will know its waiting.
HOT_INLINE void light_calls_open(struct light_calls *calls, struct watched_call *call,
                                 const struct call *entry, bool reads_cpu)
{
    enum { READING_LASTS_NS = 100000 }; // one takes 2 microseconds
    uint64_t *owner = light_call_owner(call->sp = entry->sp);

    call->function = entry->function;
    call->call_site = entry->call_site;
    call->tail = 0;
    call->first_chunk = calls->chunks;
    if (UNLIKELY(__atomic_load_n(owner, __ATOMIC_RELAXED) != light_call_mark(call)))
        __atomic_store_n(owner, light_call_mark(call), __ATOMIC_RELAXED);
    calls->unseen_below = 0;
    light_calls_push(calls, call);

    uint64_t now = steady_clock_read(&calls->clock), before = calls->ticks;

    if (reads_cpu && now - calls->reading.ticks > READING_LASTS_NS) {
        calls->reading = slow_calls_read_cpu();
        now = steady_clock_read(&calls->clock);
    }
    if (reads_cpu)
        call->reading = calls->reading;
    call->start = (int64_t)(call->entered_ticks = calls->ticks = now);
    if (LIKELY(!calls->has_no_timeline)) {
        timeline_put_step(call->watch, true, now - before, now);
        timeline_put_values(call, TRACE_VALUES_ARGUMENTS);
    }
}

bool light_calls_search(struct light_calls *calls, const struct call *exit);

// Makes the call that this exit hook is of the top one. False if there is none.
HOT_INLINE bool light_calls_find(struct light_calls *calls, const struct call *exit)
{
    const struct watched_call *top = calls->top;

    return LIKELY(hot.watched_sp == exit->sp && top->call_site == exit->call_site &&
                  (exit->is_fentry ||
                   (top->function == exit->function && exit->hook_site != exit->call_site)) &&
                  !light_call_has_moved(top)) ||
           light_calls_search(calls, exit);
}

// Returns the call, which has yet to be counted.
HOT_INLINE struct watched_call *light_calls_end_top(struct light_calls *calls, uint64_t now)
{
    struct watched_call *call = calls->top;
    uint64_t before = calls->ticks;

    calls->ticks = now = now > before ? now : before;
    if (LIKELY(!calls->has_no_timeline)) {
        timeline_put_values(call, TRACE_VALUES_RESULT);
        if (UNLIKELY(call->flags & TRACE_CALL_CUT)) {
            write_values_event(hot.cursor, sizeof(struct trace_values_event), call,
                               TRACE_VALUES_CUT, 0);
            hot.cursor += sizeof(struct trace_values_event);
        }
        timeline_put_step(0, false, now - before, now);
    }
    calls->top = call->next;
    calls->depth--;
    calls->unseen_below = 0;
    light_calls_publish(calls);
    call->ended_ticks = now;
    call->duration = (int64_t)(now - call->entered_ticks);
    return call;
}

// On the slow path: ends the top call, which has been left without its hook, and queues it.
void light_calls_leave_top(struct light_calls *calls, uint64_t now);

// Frees the detached calls, as there are no other free ones.
void light_calls_drop_detached(struct light_calls *calls, struct watcher *watcher);

// On the slow path of a thread that ends, perhaps by pthread_exit or a cancellation.
void light_calls_end_thread(struct light_calls *calls, struct watcher *watcher, uint64_t now);

// Once the thread is gone.
void light_calls_release(struct light_calls *calls, struct watcher *watcher);

#endif
