// A call of a watched function, from its entry until it has been counted.
#ifndef CPROF_HOT_WATCHED_CALL_H
#define CPROF_HOT_WATCHED_CALL_H

#include "runtime/hot/hot_state.h"
#include "trace_watch.h"

// A thread's CPU clock and its count of blockings, at one moment.
struct cpu_reading {
    uint64_t ticks, cpu_ns; // both 0 if there is none
    long blocks;
};

struct watched_call {
    struct watched_call *next; // in whichever list has it
    struct tally *tally;       // of the thread that entered it
    uint32_t thread, first_chunk;
    uint32_t record, watch;
    uint16_t flags;                       // of enum trace_call_flag
    uint16_t arguments_size, result_size; // multiples of 8
    uint64_t entered_ticks, ended_ticks;
    int64_t start, duration;

    // Only in light mode, where no frame has these.
    uintptr_t sp, function, call_site, hook_site;
    uintptr_t tail; // where it has jumped to, or 0
    struct cpu_reading reading;

    // By parameter: a number of up to 8 bytes is its own key, and any other value has a hash.
    uint64_t keys[TRACE_MOST_ARGUMENTS + 1];
    uint32_t hashed; // a bit for each of the second kind
    uint64_t arguments[TRACE_ARGUMENTS_ROOM / 8], result[TRACE_RESULT_ROOM / 8];
};

HOT_INLINE void watched_call_queue(struct watched_call *call)
{
    call->next = hot.ended_calls;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    hot.ended_calls = call;
}

// For the top frame, which is ending and has been charged. Its call then waits to be counted.
HOT_INLINE void watched_call_end(struct frame *frame)
{
    struct watched_call *call = frame->watched;

    frame->is_watched = false;
    call->duration = hot.clock > frame->start ? hot.clock - frame->start : 0; // despite noise
    call->ended_ticks = hot.live->last_ticks;
    call->record = frame->node->id;
    watched_call_queue(call);
}

#endif
