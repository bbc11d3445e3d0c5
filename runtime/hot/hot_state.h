// What the hot path reads and writes. hot_state.c gives its offsets to the assembly.
#ifndef CPROF_HOT_HOT_STATE_H
#define CPROF_HOT_HOT_STATE_H

#include <stdbool.h>

#include "runtime/hot/hot_layout.h"
#include "runtime/os/attributes.h"
#include "trace_format.h"

// What a hook knows of an entry or an exit.
struct call {
    uintptr_t function;
    uintptr_t call_site; // the return address of the machine frame that the function runs in
    uintptr_t sp, fp;    // as they were when the hook was called
    uintptr_t hook_site; // the hook's return address; `call_site` if the function jumped to it
    // The hook ran before the prologue or after the epilogue, and `function` is `hook_site`.
    bool is_fentry;
    // A named call (see named_calls.h) has no hook site, and its `function` is the id of its name.
    uintptr_t code; // its address, if it is generated code
};

// Distances between stack pointers that the slow path has found to be right. All zeros is closed.
struct window {
    uint32_t low, span;
};

enum { WIDEST_WINDOW = 1 << 20 };

// One thread's entry for (caller's context, call site, hook site, function).
struct node {
    uint64_t key;          // a hash of those four, wide enough to stand for them
    uint64_t context_hash; // its context's part of its callees' keys
    union {
        struct trace_counters *counters;
        struct trace_row *row; // see row_lookup.c
        struct tally *tally;   // see watcher.h
    };
    uintptr_t function;
    struct window entry;
    union {
        struct window exit;
        uint64_t *counted_twice; // of a tail call in light mode: see pairs.h
    };
    uint32_t id;
    uint32_t frame_size;     // from the entry hook's stack pointer to the machine frame's end
    uint8_t hidden : 1;      // filtered out: it has its caller's counters and context
    uint8_t is_watched : 1;  // its entry hook goes on in the C
    uint8_t child_event : 6; // half the event that picks it among its parent's children, or 0
    uint8_t flags;           // trace_record_flag
    uint16_t modules[3];     // of the function, the call site and the hook site

    struct node *chain; // in its hash bucket
    struct node *parent;
    struct node *context; // the `parent` of its callees: itself, unless it is folded
    uintptr_t call_site, hook_site;
    struct node *stand_in;   // where its callees are, once the record budget is spent
    struct node *next_armed; // in the list of nodes to check again after a library is unloaded
    // A hash of the set of functions on its path. Under a depth limit it holds the depth too, so
    // that only calls at one depth are folded together.
    uint64_t active : 47;
    uint64_t variants : 7; // contexts made for recursion into this function
    uint64_t children : 6; // records, as far as a `child_event` can tell them apart
    uint64_t uneven : 1;   // `frame_size` varies a little from call to call
    uint64_t listed : 1;
    uint64_t is_uncounted : 1; // see records_find_uncounted
    uint64_t is_callback : 1;  // uninstrumented code stands between it and its caller
};

// A point on the timeline.
struct moment {
    uint64_t ticks;
    int64_t clock;
    bool continued; // a call came back then, and did not begin
};

// A named call has the `sp` of its native frame, with this added: no exit hook takes it for its
// own.
enum { NAMED_MARK = 1 };

// An open call. Frames are linked once and for all, so a push or a pop only moves `top`.
struct frame {
    _Alignas(64) uintptr_t sp;
    struct node *node;
    uint64_t context_hash;
    int64_t start;
    struct frame *next, *previous;
    uintptr_t tail;  // where a call jumped to, until that is entered: see tail_calls.h
    uint32_t level;  // on the timeline
    bool reopened;   // it has ended in a jump, and is open only as a callback's caller
    uint8_t jumps;   // its place in a chain of tail calls, once it has jumped
    bool is_watched; // `watched` is its call, and its exit hook must go to the C

    struct frame *handler;     // the first frame for a signal handler that interrupts this one
    struct frame *interrupted; // the frame whose `handler` leads here, if any
    struct frame *native;      // of a named call: the nearest frame below it that is not one
    uintptr_t code;            // likewise: as in a struct call
    struct moment since;       // kept until it is known to be long enough for the timeline
    struct watched_call *watched;
};

struct hot {
    _Alignas(16) uint64_t key; // what hot_epoch last gave this thread, xor its mode
    uintptr_t thread_pointer;  // with `guard`, shows that this is whole: see hot_is_intact
    struct frame *top;
    char *buckets; // only ever replaced by a larger table, and then before `mask`
    uint64_t mask; // of a bucket's offset in bytes
    struct trace_thread *live;
    int64_t clock; // the time spent on this stack, overhead left out
    int64_t entry_cost, exit_cost, hidden_cost;
    uint64_t deadline; // for the next calibration
    // While these differ, samples may be waiting to be given to the top frame. They are if the
    // words in `samples_watched`, which ends with NULL, do not add up to `samples_read` either.
    const volatile uint64_t *samples_written;
    uint64_t samples_read;
    const volatile uint64_t *const *samples_watched;
    uintptr_t cursor, cursor_limit; // for the timeline's next event

    struct timeline *timeline; // or NULL
    int64_t least_shown;       // the timeline's minimum duration, or 0
    uint32_t shown_level;      // with one, the open calls down to this level are on it
    uint32_t level_limit;      // the timeline's depth limit, or UINT32_MAX
    bool has_skipped;          // calls past it, since its last event
    bool has_unnoted_waits;    // which must come before its next note

    // See watcher.h and light_calls.h. An exit hook in light mode goes to the C if `watched_sp` is
    // not 0; but before a jump, only if its stack pointer is at least that.
    struct watcher *watcher; // NULL unless functions are watched
    struct watched_call *ended_calls;
    uintptr_t watched_sp;
    uint64_t unstated_ticks; // for the next event with values: its `left_out`
    uint32_t watched_record; // in light mode, of the entry that has just been counted
    uint64_t early_ticks;    // the assembly's reading of the clock, at a watched call's exit

    // See fencing.h.
    uint8_t fence, fence_after_timing; // FENCE_*
    int32_t fences_to_time;
    uint32_t least_stall, stalled; // ticks: a fence this long is a stall; and their sum
    uint64_t timing_cost;          // of one fence

    uint64_t longest_gap;     // between two hooks, in ticks, that cannot hide a wait
    uint64_t long_probe_work; // ticks of the present gap: see probe_end_work
    int64_t detour_cost;      // what a hook costs more when its assembly passes it on to the C
    uintptr_t *known_targets; // see tail_calls.h

    // See stubs.h. The two lie in one page, so the key vouches for the table.
    _Alignas(16) uint64_t stub_key;
    uint64_t **stub_counters;

    struct thread *thread;
    uintptr_t skip_below; // calls with a lower stack pointer are dropped
    bool inside;          // the slow path is running

    // See foreign_tasks.h.
    bool is_shared;    // another task may be using this storage
    bool awaits_child; // one is, but the thread is stopped until it has done

    uint64_t guard; // HOT_GUARD_VALUE, once the thread has taken the slow path
};

extern HIDDEN THREAD_LOCAL struct hot hot;

// Between the stores of an event, which another process may be reading.
#define IN_ORDER() __atomic_thread_fence(__ATOMIC_RELEASE)

#endif
