// The hot path: what a hook does for a call that it has seen before.
//
// It takes no lock, makes no system call and allocates nothing. Whatever is new or surprising
// makes it return false, with nothing changed, and is left to events.h. A signal handler may
// interrupt any instruction and may never return: a frame is whole before `top` names it, and the
// slow path gives a handler's calls frames of their own.
#ifndef CPROF_CORE_HOT_H
#define CPROF_CORE_HOT_H

#include <stddef.h>

#include "runtime/os/clock.h"

#define HOT_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// What a hook knows of an entry or an exit.
struct call {
    uintptr_t function;
    uintptr_t call_site; // the return address of the machine frame that the function runs in
    uintptr_t sp, fp;    // as they were when the hook was called
    uintptr_t hook_site; // the hook's return address; `call_site` if the function jumped to it
};

// Distances between stack pointers that the slow path has found to be right.
struct window {
    uint32_t low, span;
};

// One thread's entry for (caller's context, call site, hook site, function): the key of a record.
struct node {
    struct node *parent;
    uintptr_t call_site, hook_site, function;
    struct node *context; // the `parent` of its callees: itself, unless it is folded
    struct trace_counters *counters;
    struct window entry, exit;

    uint32_t id;
    uint32_t frame_size;     // from the entry hook's stack pointer to the end of the machine frame
    struct node *chain;      // in its hash bucket
    struct node *stand_in;   // where its callees are, once the record budget is spent
    struct node *next_armed; // in the list of nodes to check again after a library is unloaded
    uint64_t active;         // a hash of the set of functions on its path
    uint16_t modules[3];     // of the function, the call site and the hook site
    uint16_t flags;          // trace_record_flag
    uint32_t variants;       // contexts made for recursion into this function
    bool uneven;             // `frame_size` varies a little from call to call
    bool listed;
};

// An open call. Frames are linked once and for all, so a push or a pop only moves `top`.
struct frame {
    uintptr_t sp;
    struct node *node, *context;
    int64_t start;
    struct frame *next, *previous;
    struct frame *handler;     // the first frame for a signal handler that interrupts this one
    struct frame *interrupted; // the frame whose `handler` leads here, if any
};

enum mode { MODE_SLOW, MODE_COUNTER, MODE_MONOTONIC, MODE_LIMIT = 8 };

// Changing the epoch sends every thread through the slow path once. It is a multiple of
// MODE_LIMIT, and is 0 until the process starts recording: the kernel wipes it in a forked child.
struct gate {
    uint64_t epoch;
};

struct hot {
    uint64_t key; // the epoch that this thread has seen, xor its mode
    struct frame *top;
    struct node **buckets; // only ever replaced by a larger table, and then before `mask`
    uint64_t mask;
    struct trace_thread *live;
    int64_t clock; // the time spent on this stack, overhead left out
    int64_t entry_cost, exit_cost;
    uint64_t deadline; // for the next calibration

    struct thread *thread;
    uintptr_t skip_below; // calls with a lower stack pointer are dropped
    bool inside;          // the slow path is running
};

#define HIDDEN __attribute__((visibility("hidden")))

extern HIDDEN struct gate gate;
extern HIDDEN __thread struct hot hot __attribute__((tls_model("initial-exec")));

HOT_INLINE uint64_t hot_mode(void)
{
    return __atomic_load_n(&gate.epoch, __ATOMIC_RELAXED) ^ hot.key;
}

HOT_INLINE uint64_t hot_now(enum mode mode)
{
    return mode == MODE_COUNTER ? arch_counter() : clock_read_ns(CLOCK_MONOTONIC);
}

HOT_INLINE bool window_holds(struct window window, uintptr_t distance)
{
    return (uint32_t)distance - window.low < window.span;
}

HOT_INLINE uint64_t node_hash(const struct node *parent, const struct call *call)
{
    uint64_t mixed = (uintptr_t)parent + call->call_site * 8 + (call->hook_site + call->function);

    return mixed * TRACE_HASH_SEED >> 32;
}

HOT_INLINE bool node_matches(const struct node *node, const struct node *parent,
                             const struct call *call)
{
    return LIKELY(node->parent == parent) && LIKELY(node->call_site == call->call_site) &&
           LIKELY(node->hook_site == call->hook_site) && LIKELY(node->function == call->function);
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

HOT_INLINE void hot_push(struct frame *frame, struct node *node, uintptr_t sp)
{
    frame->sp = sp;
    frame->node = node;
    frame->context = node->context;
    node->counters->calls++;
}

HOT_INLINE void hot_set_top(struct frame *frame, const struct node *node)
{
    hot.live->current = node->id;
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

// `context` is the top frame's, or its stand-in.
HOT_INLINE bool hot_enter(const struct call *call, const struct node *context, enum mode mode)
{
    uint64_t index = node_hash(context, call) & hot.mask;

    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    struct frame *top = hot.top, *frame = top->next;
    struct node *node = hot.buckets[index];

    while (LIKELY(node != NULL) && UNLIKELY(!node_matches(node, context, call)))
        node = node->chain;
    // At an unusual distance, the top frame may be dead or on another stack.
    if (UNLIKELY(node == NULL) || UNLIKELY(!window_holds(node->entry, top->sp - call->sp)) ||
        UNLIKELY(frame == NULL))
        return false;
    hot_push(frame, node, call->sp);
    frame->start = hot_charge(top->node->counters, hot_now(mode), hot.entry_cost);
    hot_set_top(frame, node);
    return true;
}

// How far the stack pointer has sunk since the entry hook. A function that jumps to its exit hook
// has already popped its frame.
HOT_INLINE uintptr_t hot_exit_distance(const struct frame *frame, const struct call *call)
{
    return frame->sp - call->sp +
           (call->hook_site == call->call_site ? frame->node->frame_size : 0);
}

HOT_INLINE bool hot_exit(const struct call *call, enum mode mode, bool *overdue)
{
    struct frame *top = hot.top;
    struct node *node = top->node;

    if (UNLIKELY(node->function != call->function) ||
        UNLIKELY(!window_holds(node->exit, hot_exit_distance(top, call))))
        return false;
    struct trace_counters *counters = node->counters;
    uint64_t now = hot_now(mode);

    hot_note_duration(counters, hot_charge(counters, now, hot.exit_cost) - top->start);
    hot_set_top(top->previous, top->previous->node);
    *overdue = now > hot.deadline;
    return true;
}

#endif
