// The hot path: what a hook does for a call that it has seen before.
//
// It takes no lock, makes no system call and allocates nothing. Whatever is new or surprising
// makes it return false, with nothing changed, and is left to dispatch.h. A signal handler may
// interrupt any instruction and may never return: a frame is whole before `top` names it, and the
// slow path gives a handler's calls frames of their own.
//
// A hook reads the clock first, so that its lookup runs while the read completes. The records are
// in the mapped trace. The shadow stack is in private memory, where a forked child inherits it.
//
// On x86-64, hooks/hot_x86_64.inc does the same as hot_enter and hot_exit, in fewer instructions.
// It passes the rarer cases on to the C. That costs more, which is measured and subtracted too.
#ifndef CPROF_HOT_HOT_H
#define CPROF_HOT_HOT_H

#include "runtime/hot/epoch.h"
#include "runtime/hot/hot_state.h"
#include "runtime/hot/timeline_events.h"
#include "runtime/hot/watched_events.h"
#include "runtime/os/clock.h"
#include "runtime/store/first_page.h"

// The epoch as this thread sees it. Pausing changes it too, through the trace. `hot` may lie across
// two pages, of which the program may overwrite either: the key is in the first, and the guard in
// the last.
HOT_INLINE uint64_t hot_epoch(void)
{
    return __atomic_load_n(&epoch.value, __ATOMIC_RELAXED) +
           __atomic_load_n(&store_first_page.control.changes, __ATOMIC_RELAXED) + hot.guard;
}

// A program that tests its memory overwrites its thread-local storage for a moment, and may make
// calls meanwhile. C reaches `hot` through a pointer that lies there too, so this must be asked
// first, and by a function that does not touch `hot` itself.
HOT_INLINE bool hot_is_intact(void)
{
    uintptr_t owner = ARCH_THREAD_WORD(hot, offsetof(struct hot, thread_pointer)),
              present = arch_thread_pointer();
    uint64_t guard = ARCH_THREAD_WORD(hot, offsetof(struct hot, guard));

    return owner == 0 ? guard == 0 && present != 0 : owner == present && guard == HOT_GUARD_VALUE;
}

HOT_INLINE uint64_t hot_mode(void)
{
    return hot_epoch() ^ hot.key;
}

HOT_INLINE bool mode_has_timeline(uint64_t mode)
{
    return mode == MODE_TIMELINE || mode == MODE_TIMELINE_MIN || mode == MODE_TIMELINE_DEPTH ||
           mode == MODE_TIMELINE_MONOTONIC;
}

HOT_INLINE bool mode_is_timed(uint64_t mode)
{
    return mode == MODE_TSC || mode == MODE_FILTERED || mode == MODE_MONOTONIC ||
           mode_has_timeline(mode);
}

HOT_INLINE bool mode_is_paused(uint64_t mode)
{
    return mode == MODE_PAUSED || mode == MODE_PAIRS_PAUSED;
}

HOT_INLINE bool hot_samples_are_waiting(void)
{
    uint64_t written = 0;

    if (LIKELY(*hot.samples_written == hot.samples_read))
        return false;
    for (const volatile uint64_t *const *word = hot.samples_watched; *word != NULL; word++)
        written += **word;
    return written != hot.samples_read;
}

// The thread's mode, or MODE_SLOW if something is waiting for the slow path.
HOT_INLINE unsigned hot_open_mode(void)
{
    uint64_t mode = hot_mode();

    if (mode >= MODE_LIMIT || (mode == MODE_UNTIMED && hot_samples_are_waiting()))
        return MODE_SLOW;
    return (unsigned)mode;
}

// Reads the clock for a hook that its assembly has passed on, and leaves the cost of that out.
HOT_INLINE uint64_t hot_now(unsigned mode)
{
    if (hot.fence != FENCE_NEVER)
        arch_fence();
    uint64_t now = mode == MODE_TSC ? arch_counter() : clock_now();
    int64_t elapsed = (int64_t)(now - hot.live->last_ticks);

    // After a wait, the trace must not be written until the slow path has checked it.
    if (elapsed > 0 && elapsed <= (int64_t)hot.longest_gap)
        hot.live->last_ticks += elapsed < hot.detour_cost ? elapsed : hot.detour_cost;
    return now;
}

// Whether the thread may have waited since its last hook, which only the slow path can find out.
HOT_INLINE bool hot_gap_is_long(uint64_t now)
{
    return (int64_t)(now - hot.live->last_ticks) > (int64_t)hot.longest_gap;
}

HOT_INLINE bool window_holds(struct window window, uintptr_t distance)
{
    return (uint32_t)distance - window.low < window.span;
}

HOT_INLINE uint64_t context_hash_of(const struct node *context)
{
    return trace_hash_word(trace_hash_word(0, (uintptr_t)context), 0);
}

HOT_INLINE uint64_t hot_key(uint64_t context_hash, uintptr_t call_site, uintptr_t hook_site,
                            uintptr_t function)
{
    return context_hash + call_site * (uint64_t)KEY_OF_CALL_SITE +
           function * (uint64_t)KEY_OF_FUNCTION + hook_site;
}

HOT_INLINE struct node *hot_find(uint64_t key)
{
    uint64_t offset = key & hot.mask;

    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    struct node *node = *(struct node **)(hot.buckets + offset);

    while (node != NULL && node->key != key)
        node = node->chain;
    return node;
}

// Gives the time since the last hook, less that of the hooks themselves, to the innermost call.
HOT_INLINE int64_t hot_charge(struct trace_counters *counters, uint64_t now, int64_t cost)
{
    struct trace_thread *live = hot.live;
    int64_t elapsed = (int64_t)(now - live->last_ticks);

    if (UNLIKELY(elapsed < 0)) // a signal handler ran after the clock was read
        return hot.clock;
    live->last_ticks = now;
    counters->self += elapsed - cost;
    return hot.clock += elapsed - cost;
}

HOT_INLINE struct frame *frame_native(const struct frame *frame)
{
    return frame->node->flags & TRACE_RECORD_NAMED ? frame->native : (struct frame *)frame;
}

HOT_INLINE void hot_place_named(struct frame *frame)
{
    frame->native = frame_native(frame->previous);
    frame->sp = frame->native->sp | NAMED_MARK;
}

HOT_INLINE void hot_fill(struct frame *frame, struct node *node, const struct call *call)
{
    frame->sp = call->sp;
    if (call->hook_site == 0) {
        hot_place_named(frame);
        frame->code = call->code;
    }
    frame->node = node;
    frame->context_hash = node->context_hash;
}

// After the call's event: if the process ends between the two, a reader can take an event back, but
// cannot make one up.
HOT_INLINE void hot_count(const struct node *node, bool paused)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (!node->hidden && !paused)
        node->counters->calls++;
}

HOT_INLINE void hot_set_top(struct frame *frame)
{
    hot.live->current = frame->node->id;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    hot.top = frame;
}

HOT_INLINE void hot_note_duration(struct trace_counters *counters, int64_t duration)
{
    counters->sum += duration;
    if (UNLIKELY(duration < counters->min))
        counters->min = duration;
    if (UNLIKELY(duration > counters->max))
        counters->max = duration;
}

// Measured to the hook's return address, so that the 0 of a closed window is no call's distance.
HOT_INLINE uintptr_t hot_entry_distance(const struct frame *caller, const struct call *call)
{
    return caller->sp - (call->sp - sizeof call->hook_site);
}

// Whether the chain of frame records leads from the call to the frame's own return address.
HOT_INLINE bool hot_records_lead_to(const struct frame *frame, const struct call *call)
{
    uintptr_t lowest = call->sp, highest = frame->sp + frame->node->frame_size - 2 * sizeof lowest;

    for (uintptr_t at = call->fp; at >= lowest && at <= highest; at = *(const uintptr_t *)at) {
        if (at >= frame->sp)
            return arch_plain_address(((const uintptr_t *)at)[1]) == frame->node->call_site;
        lowest = at + 1;
    }
    return false;
}

// A window of several distances can be met from below a dead frame too. But whatever was called
// in that frame's place has overwritten its return address, where that lies at a frame's top.
HOT_INLINE bool hot_frame_is_intact(const struct frame *frame, const struct call *call)
{
    const struct node *node = frame->node;

    if (node->frame_size == 0 || (node->uneven && (node->flags & TRACE_RECORD_INLINED)))
        return true;
    if (!ARCH_RETURN_ADDRESS_ON_TOP)
        return hot_records_lead_to(frame, call);
    return ((const uintptr_t *)(frame->sp + node->frame_size))[-1] == node->call_site;
}

// Whether the call that last ended in `frame` jumped to code that may be making this call.
HOT_INLINE bool hot_tail_callee_may_run(const struct frame *frame, const struct call *call)
{
    return frame->tail != 0 && frame->sp > call->sp && frame->sp - call->sp < WIDEST_WINDOW &&
           hot_frame_is_intact(frame, call);
}

// `context_hash` is the caller's.
HOT_INLINE bool hot_enter(const struct call *call, uint64_t context_hash, unsigned mode)
{
    struct node *node =
        hot_find(hot_key(context_hash, call->call_site, call->hook_site, call->function));
    struct frame *top = hot.top, *frame = top->next;

    // At an unusual distance, the top frame may be dead or on another stack.
    if (node == NULL || !window_holds(node->entry, hot_entry_distance(top, call)) || frame == NULL)
        return false;
    if (node->entry.span != 1 &&
        (!hot_frame_is_intact(frame_native(top), call) || hot_tail_callee_may_run(frame, call)))
        return false;
    bool is_timed = mode_is_timed(mode) && !node->hidden;
    uint64_t now = is_timed ? hot_now(mode) : 0;

    if (is_timed && hot_gap_is_long(now))
        return false;
    if (mode_has_timeline(mode) && !timeline_enter_quickly(frame, node, now))
        return false;
    hot_fill(frame, node, call);
    hot_count(node, mode == MODE_PAUSED);
    frame->start = is_timed ? hot_charge(top->node->counters, now, hot.entry_cost) : hot.clock;
    hot_set_top(frame);
    return true;
}

// How far the stack pointer has sunk since the entry hook. A function that jumps to its exit hook
// has already popped its frame.
HOT_INLINE uintptr_t hot_exit_distance(const struct frame *frame, const struct call *call)
{
    uintptr_t popped = call->hook_site == call->call_site ? frame->node->frame_size : 0;

    return frame->sp - call->sp + popped;
}

HOT_INLINE void hot_end_timed(struct frame *top, uint64_t now)
{
    struct trace_counters *counters = top->node->counters;

    hot_note_duration(counters, hot_charge(counters, now, hot.exit_cost) - top->start);
    if (UNLIKELY(top->is_watched))
        watched_call_end(top);
}

HOT_INLINE bool hot_exit(const struct call *call, unsigned mode)
{
    struct frame *top = hot.top;
    struct node *node = top->node;

    if (call->is_fentry ? top->sp != call->sp
                        : node->function != call->function ||
                              !window_holds(node->exit, hot_exit_distance(top, call)))
        return false;
    if (mode == MODE_PAUSED) {
        if (top->start != hot.clock || top->is_watched) // it began before the pause
            return false;
    } else if (mode_has_timeline(mode) && node->hidden) {
        hot.live->last_ticks += hot.hidden_cost; // so that the next event's delta leaves it out
    } else if (mode != MODE_UNTIMED && node->hidden) {
        node->counters->self -= hot.hidden_cost;
        hot.clock -= hot.hidden_cost;
    } else if (mode != MODE_UNTIMED) {
        uint64_t now = hot_now(mode);

        if (hot_gap_is_long(now) || (mode_has_timeline(mode) && !timeline_exit_quickly(top, now)))
            return false;
        hot_end_timed(top, now);
    }
    hot_set_top(top->previous);
    return true;
}

#endif
