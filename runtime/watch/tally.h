// One thread's sums of one watched function's calls. They are in the trace at every moment.
#ifndef CPROF_WATCH_TALLY_H
#define CPROF_WATCH_TALLY_H

#include "runtime/watch/value_rows.h"
#include "runtime/watch/watches.h"

struct tally {
    struct watch *watch;
    const void *owner;           // stands for its thread; NULL while it is spare
    struct tally *next;          // of that thread's, or of the spare ones
    struct trace_tally *segment; // NULL if there was no room: its calls are dropped
    unsigned generation;         // of the watches
    unsigned parameter_count;
    struct value_rows *parameters;
};

// These two need the watches' lock. The first gives a spare one or a new one, or NULL.
struct tally *tally_take(struct watch *watch, const void *owner);
void tally_give_back(struct tally *tally);

// Adds a call that has ended. It may need new rows, and so the watches' lock and `may_add`. Without
// those it then returns false, with the call not added.
bool tally_add(struct tally *tally, const struct watched_call *call, bool may_add);

// `rows` has one for each parameter.
HOT_INLINE void tally_add_to_rows(struct tally *tally, struct trace_value_row **rows,
                                  int64_t duration)
{
    uint32_t bucket = trace_bucket(duration, TRACE_FINE_BITS);

    bucket = bucket < TRACE_FINE_BUCKETS ? bucket : TRACE_FINE_BUCKETS - 1;
    durations_add(&tally->segment->durations, duration);
    tally->segment->buckets[bucket]++;
    for (struct trace_value_row **end = rows + tally->parameter_count; rows < end; rows++)
        value_row_add(*rows, duration, bucket / TRACE_FINE_IN_COARSE);
}

// As tally_add without `may_add`, and quicker for most calls.
HOT_INLINE bool tally_add_quickly(struct tally *tally, const struct watched_call *call)
{
    struct trace_value_row *rows[TRACE_MOST_ARGUMENTS + 1];
    struct value_rows *parameter = tally->parameters;
    uint32_t hashed = call->hashed;

    if (UNLIKELY(call->flags != 0 || call_votes(tally->segment->durations.calls)))
        return tally_add(tally, call, false);
    for (size_t index = 0, count = tally->parameter_count; index < count; index++, hashed >>= 1) {
        if ((rows[index] = value_rows_find_quickly(parameter++, call->keys[index], hashed & 1)) ==
            NULL)
            return tally_add(tally, call, false);
    }
    tally_add_to_rows(tally, rows, call->duration);
    return true;
}

#endif
