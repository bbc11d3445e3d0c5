// The hot path: what a hook does for a call that it has seen before.
//
// It takes no lock, makes no system call and allocates nothing. Whatever is new or surprising
// makes it return false, with nothing changed, and is left to events.h. A signal handler may
// interrupt any instruction and may never return: a frame is whole before `top` names it, and the
// slow path gives a handler's calls frames of their own.
//
// On x86-64, hooks/hot_x86_64.inc does the same as hot_enter and hot_exit, in fewer instructions.
#ifndef CPROF_CORE_HOT_H
#define CPROF_CORE_HOT_H

#include <stddef.h>

#include "runtime/core/hot_layout.h"
#include "runtime/os/clock.h"
#include "runtime/store/first_page.h"

#define HOT_INLINE static inline __attribute__((always_inline))
#define HIDDEN __attribute__((visibility("hidden")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// What a hook knows of an entry or an exit.
struct call {
    uintptr_t function;
    uintptr_t call_site; // the return address of the machine frame that the function runs in
    uintptr_t sp, fp;    // as they were when the hook was called
    uintptr_t hook_site; // the hook's return address; `call_site` if the function jumped to it
    // The hook ran before the prologue or after the epilogue, and `function` is `hook_site`.
    bool bare;
};

// Distances between stack pointers that the slow path has found to be right. All zeros is closed.
struct window {
    uint32_t low, span;
};

enum { WIDEST_WINDOW = 1 << 20 };

// One thread's entry for (caller's context, call site, hook site, function).
struct node {
    uint64_t key;  // a hash of those four, wide enough to stand for them
    uint64_t salt; // its context's part of its callees' keys
    union {
        struct trace_counters *counters;
        struct trace_row *row; // see rows.c
    };
    uintptr_t function;
    struct window entry, exit;
    uint32_t id;
    uint32_t frame_size; // from the entry hook's stack pointer to the machine frame's end
    bool hidden;         // filtered out: it has its caller's counters and context
    uint8_t flags;       // trace_record_flag
    uint16_t modules[3]; // of the function, the call site and the hook site

    struct node *chain; // in its hash bucket
    struct node *parent;
    struct node *context; // the `parent` of its callees: itself, unless it is folded
    uintptr_t call_site, hook_site;
    struct node *stand_in;   // where its callees are, once the record budget is spent
    struct node *next_armed; // in the list of nodes to check again after a library is unloaded
    // A hash of the set of functions on its path. Under a depth limit, which folds nothing, its
    // depth.
    uint64_t active : 48;
    uint64_t variants : 13; // contexts made for recursion into this function
    uint64_t uneven : 1;    // `frame_size` varies a little from call to call
    uint64_t listed : 1;
    uint64_t is_callback : 1; // uninstrumented code stands between it and its caller
};

// An open call. Frames are linked once and for all, so a push or a pop only moves `top`.
struct frame {
    uintptr_t sp;
    struct node *node;
    uint64_t salt;
    int64_t start;
    struct frame *next, *previous;
    uintptr_t tail;        // where the call that last ended here jumped to, until that is entered
    struct frame *handler; // the first frame for a signal handler that interrupts this one
    struct frame *interrupted; // the frame whose `handler` leads here, if any
    bool reopened;             // it has ended in a jump, and is open only as a callback's caller
};

// Changing the epoch sends every thread through the slow path once. It is a multiple of
// MODE_LIMIT, and is 0 until the process starts recording: the kernel wipes it in a forked child.
struct gate {
    uint64_t epoch;
};

struct hot {
    uint64_t key; // the state of the gate that this thread has seen, xor its mode
    struct frame *top;
    char *buckets; // only ever replaced by a larger table, and then before `mask`
    uint64_t mask; // of a bucket's offset in bytes
    struct trace_thread *live;
    int64_t clock; // the time spent on this stack, overhead left out
    int64_t entry_cost, exit_cost, hidden_cost;
    uint64_t deadline; // for the next calibration
    // While these differ, samples are waiting to be given to the top frame.
    const volatile uint64_t *samples_written;
    uint64_t samples_read;

    struct thread *thread;
    uintptr_t skip_below; // calls with a lower stack pointer are dropped
    bool inside;          // the slow path is running
};

extern HIDDEN struct gate gate;
extern HIDDEN __thread struct hot hot __attribute__((tls_model("initial-exec")));

// Pausing changes it too, through the trace.
HOT_INLINE uint64_t hot_gate(void)
{
    return __atomic_load_n(&gate.epoch, __ATOMIC_RELAXED) +
           __atomic_load_n(&store_first_page.control.changes, __ATOMIC_RELAXED);
}

HOT_INLINE uint64_t hot_mode(void)
{
    return hot_gate() ^ hot.key;
}

HOT_INLINE bool mode_is_timed(uint64_t mode)
{
    return mode == MODE_COUNTER || mode == MODE_MONOTONIC;
}

// The thread's mode, or MODE_SLOW if something is waiting for the slow path.
HOT_INLINE unsigned hot_open_mode(void)
{
    uint64_t mode = hot_mode();

    if (mode >= MODE_LIMIT || (mode == MODE_COUNTING && *hot.samples_written != hot.samples_read))
        return MODE_SLOW;
    return (unsigned)mode;
}

HOT_INLINE uint64_t hot_now(unsigned mode)
{
    return mode == MODE_COUNTER ? arch_counter() : clock_read_ns(CLOCK_MONOTONIC);
}

HOT_INLINE bool window_holds(struct window window, uintptr_t distance)
{
    return (uint32_t)distance - window.low < window.span;
}

HOT_INLINE uint64_t salt_of(const struct node *context)
{
    return trace_hash_word(trace_hash_word(0, (uintptr_t)context), 0);
}

HOT_INLINE uint64_t hot_key(uint64_t salt, uintptr_t call_site, uintptr_t hook_site,
                            uintptr_t function)
{
    return salt + call_site * (uint64_t)KEY_OF_CALL_SITE + function * (uint64_t)KEY_OF_FUNCTION +
           hook_site;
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

HOT_INLINE void hot_fill(struct frame *frame, struct node *node, uintptr_t sp, bool paused)
{
    frame->sp = sp;
    frame->node = node;
    frame->salt = node->salt;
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

// A window of several distances can be met from below a dead frame too. But whatever was called
// in that frame's place has overwritten its return address.
HOT_INLINE bool hot_frame_is_intact(const struct frame *frame)
{
    const struct node *node = frame->node;

    return !ARCH_RETURN_ADDRESS_ON_TOP || node->frame_size == 0 ||
           (node->uneven && (node->flags & TRACE_RECORD_INLINED)) ||
           ((const uintptr_t *)(frame->sp + node->frame_size))[-1] == node->call_site;
}

// Whether the call that last ended in `frame` jumped to code that may be making this call.
HOT_INLINE bool hot_tail_callee_may_run(const struct frame *frame, const struct call *call)
{
    return frame->tail != 0 && frame->sp > call->sp && frame->sp - call->sp < WIDEST_WINDOW &&
           hot_frame_is_intact(frame);
}

// `salt` is that of the caller's context.
HOT_INLINE bool hot_enter(const struct call *call, uint64_t salt, unsigned mode)
{
    struct node *node = hot_find(hot_key(salt, call->call_site, call->hook_site, call->function));
    struct frame *top = hot.top, *frame = top->next;

    // At an unusual distance, the top frame may be dead or on another stack.
    if (node == NULL || !window_holds(node->entry, hot_entry_distance(top, call)) || frame == NULL)
        return false;
    if (node->entry.span != 1 &&
        (!hot_frame_is_intact(top) || hot_tail_callee_may_run(frame, call)))
        return false;
    hot_fill(frame, node, call->sp, mode == MODE_PAUSED);
    if (mode == MODE_PAUSED)
        frame->start = hot.clock;
    else if (mode != MODE_COUNTING && !node->hidden)
        frame->start = hot_charge(top->node->counters, hot_now(mode), hot.entry_cost);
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

HOT_INLINE bool hot_exit(const struct call *call, unsigned mode)
{
    struct frame *top = hot.top;
    struct node *node = top->node;

    if (call->bare ? top->sp != call->sp
                   : node->function != call->function ||
                         !window_holds(node->exit, hot_exit_distance(top, call)))
        return false;
    if (mode == MODE_PAUSED) {
        if (top->start != hot.clock && !node->hidden) // it began before the pause
            hot_note_duration(node->counters, hot.clock - top->start);
    } else if (mode != MODE_COUNTING && node->hidden) {
        node->counters->self -= hot.hidden_cost;
        hot.clock -= hot.hidden_cost;
    } else if (mode != MODE_COUNTING) {
        hot_note_duration(node->counters,
                          hot_charge(node->counters, hot_now(mode), hot.exit_cost) - top->start);
    }
    hot_set_top(top->previous);
    return true;
}

#endif
