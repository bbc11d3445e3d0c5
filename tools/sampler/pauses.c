#include "tools/sampler/pauses.h"

#include "runtime/os/clock.h"
#include "trace_control.h"

#include <string.h>

// The state never comes back to a value that it has left, so one that is seen twice held in
// between.
static void note_state(struct pauses *pauses, uint64_t time, uint64_t state)
{
    bool was_never_recorded = trace_is_paused(state) && state >> 1 <= pauses->start;
    enum verdict verdict = state != pauses->state && !was_never_recorded ? IS_IN_DOUBT
                           : trace_is_paused(state)                      ? IS_PAUSED
                                                                         : IS_RECORDED;

    array_append(&pauses->spans, (struct pause_span){time, verdict});
    pauses->state = state;
}

// The log has wrapped around, so only the threads' own segments tell their states.
static void recover_threads(struct pauses *pauses, const struct shared_trace *trace)
{
    struct trace_segment head;

    pauses->thread_changes.count = pauses->next_thread_change = 0;
    for (uint64_t next = 0, offset; (offset = shared_trace_next(trace, &next, &head)) != 0;) {
        const struct trace_thread *thread = (const void *)(trace->bytes + offset);

        if (head.type == TRACE_SEGMENT_THREAD && head.thread < TRACE_FIRST_SAMPLER_THREAD)
            *map_slot(&pauses->paused_threads, thread->tid, 0) =
                (thread->flags & (TRACE_THREAD_PAUSED | TRACE_THREAD_ENDED)) == TRACE_THREAD_PAUSED;
    }
    pauses->threads_in_doubt_until = clock_read_ns(CLOCK_MONOTONIC);
}

static void read_log(struct pauses *pauses, const struct shared_trace *trace)
{
    const struct trace_pause_log *log = (const void *)(trace->bytes + pauses->log_offset);
    const struct trace_pause_change *changes = (const void *)(log + 1);
    uint64_t capacity = trace_pause_log_capacity(pauses->log_size);
    uint64_t count = __atomic_load_n(&log->count, __ATOMIC_ACQUIRE);

    for (; pauses->log_read < count; pauses->log_read++) {
        struct trace_pause_change change = changes[pauses->log_read % capacity];

        __atomic_thread_fence(__ATOMIC_ACQUIRE);

        uint64_t latest = __atomic_load_n(&log->count, __ATOMIC_ACQUIRE);

        if (latest - pauses->log_read >= capacity) {
            // The latest changes are read all the same: their threads may not have set their flags.
            recover_threads(pauses, trace);
            pauses->log_read = latest - capacity / 2;
            return;
        }
        if (change.tid != 0) {
            array_append(&pauses->thread_changes, change);
        } else {
            note_state(pauses, change.ticks, change.before);
            pauses->state = change.after;
        }
    }
}

void pauses_look(struct pauses *pauses, const struct shared_trace *trace, uint64_t time)
{
    if (trace && pauses->log_offset != 0)
        read_log(pauses, trace);

    uint64_t state = trace ? __atomic_load_n(&shared_control(trace)->pause, __ATOMIC_SEQ_CST) : 0;

    // A change may have come after `time`.
    note_state(pauses, state == pauses->state ? time : clock_read_ns(CLOCK_MONOTONIC), state);
}

// Drops the items before `*next`, once they are the greater part.
#define drop_used(array, next)                                                                     \
    do {                                                                                           \
        if (*(next) > (array)->count / 2) {                                                        \
            (array)->count -= *(next);                                                             \
            memmove((array)->items, (array)->items + *(next),                                      \
                    (array)->count * sizeof *(array)->items);                                      \
            *(next) = 0;                                                                           \
        }                                                                                          \
    } while (0)

static enum verdict advance_process(struct pauses *pauses, uint64_t time)
{
    drop_used(&pauses->spans, &pauses->next_span);
    for (; pauses->next_span < pauses->spans.count; pauses->next_span++) {
        const struct pause_span *span = &pauses->spans.items[pauses->next_span];
        uint64_t end = span->end < time ? span->end : time;

        if (end > pauses->now) {
            pauses->recorded_ns += span->verdict == IS_RECORDED ? end - pauses->now : 0;
            pauses->now = end;
        }
        if (span->end >= time)
            return span->verdict;
    }
    return IS_IN_DOUBT;
}

static void advance_threads(struct pauses *pauses, uint64_t time)
{
    drop_used(&pauses->thread_changes, &pauses->next_thread_change);
    for (; pauses->next_thread_change < pauses->thread_changes.count;
         pauses->next_thread_change++) {
        const struct trace_pause_change *change =
            &pauses->thread_changes.items[pauses->next_thread_change];

        if (change->ticks > time)
            break;
        *map_slot(&pauses->paused_threads, change->tid, 0) = change->after != 0;
    }
}

bool pauses_hold_thread(const struct pauses *pauses, uint32_t tid)
{
    return pauses->now < pauses->threads_in_doubt_until ||
           map_find(&pauses->paused_threads, tid, 0) == 1;
}

enum verdict pauses_judge(struct pauses *pauses, uint32_t tid, uint64_t time)
{
    enum verdict verdict = advance_process(pauses, time);

    advance_threads(pauses, time);
    if (verdict == IS_PAUSED || !pauses_hold_thread(pauses, tid))
        return verdict;
    return pauses->now < pauses->threads_in_doubt_until ? IS_IN_DOUBT : IS_PAUSED;
}

void pauses_forget_thread(struct pauses *pauses, uint32_t tid)
{
    if (map_find(&pauses->paused_threads, tid, 0) == 1)
        *map_slot(&pauses->paused_threads, tid, 0) = 0;
}

void pauses_free(struct pauses *pauses)
{
    array_free(&pauses->spans);
    array_free(&pauses->thread_changes);
    map_free(&pauses->paused_threads);
}
