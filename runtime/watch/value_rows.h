// Sorts a tally's calls by the value of one parameter, in a bounded number of rows.
//
// The first values each get a row. Later ones go to a range if they are numbers, and else to the
// rest; but one that turns out to be common takes the place of the rarest. Only the tally's thread
// calls.
#ifndef CPROF_WATCH_VALUE_ROWS_H
#define CPROF_WATCH_VALUE_ROWS_H

#include "runtime/hot/watched_call.h"

enum { MOST_VALUES = 64, VALUE_INDEX_BITS = 11, CANDIDATES = 128, RANGES = 512, RANGE_BITS = 2 };

struct value_rows {
    uint64_t factor;         // of a hash that gives each kept value a place of its own in `index`
    uint64_t sign;           // the bit, in a number that has one
    uint64_t rarest;         // the calls of the rarest value, when they were last looked at
    uint64_t greatest_quick; // integers below this find their range at once
    struct trace_value_row *rest;
    struct trace_value_row *rest_of_all; // `rest`, if they have overflowed and have no ranges
    uint8_t type, size;                  // of the numbers that have ranges; else TRACE_TYPE_OTHER
    uint8_t count;
    bool is_out_of_room, has_overflowed;

    struct kept_value {
        uint64_t key;
        struct trace_value_row *row;
    } values[MOST_VALUES + 1]; // from 1
    uint8_t index[1 << VALUE_INDEX_BITS];

    // Values with no row vote here, each for itself and against the others of its place.
    struct candidate {
        uint32_t tag, votes;
    } candidates[CANDIDATES];
    struct trace_value_row *ranges[RANGES];
};

// With the watches' lock. False if there is no room.
bool value_rows_start(struct value_rows *rows, const struct trace_parameter *parameter,
                      uint32_t tally, unsigned index);

// The row to count a recorded value in. Only some calls need vote. If a row has to be made, that
// needs the watches' lock and `may_add`; the result is otherwise NULL.
struct trace_value_row *value_rows_find(struct value_rows *rows, uint64_t key,
                                        const uint64_t *words, bool votes, bool may_add);

HOT_INLINE struct trace_value_row *value_rows_own(const struct value_rows *rows, uint64_t key)
{
    const struct kept_value *kept =
        &rows->values[rows->index[key * rows->factor >> (64 - VALUE_INDEX_BITS)]];

    return kept->key == key ? kept->row : NULL;
}

// The same for a call that need not vote, in the usual cases; else NULL. `key` is as a call has it.
HOT_INLINE struct trace_value_row *value_rows_find_quickly(struct value_rows *rows, uint64_t key,
                                                           bool is_hashed)
{
    struct trace_value_row *row = value_rows_own(rows, key);

    if (row != NULL)
        return row;
    if (is_hashed || key >= rows->greatest_quick)
        return rows->rest_of_all;
    if ((row = rows->ranges[trace_bucket(key, RANGE_BITS)]) != NULL) {
        if (key < row->least)
            row->least = key;
        if (key > row->greatest)
            row->greatest = key;
    }
    return row;
}

// Calls vote in bursts, which cannot keep step with a short cycle of values.
enum { VOTING_CALLS = 64, CALLS_FOR_EACH_VOTE = 16 };

HOT_INLINE bool call_votes(uint64_t number)
{
    return number / VOTING_CALLS % CALLS_FOR_EACH_VOTE == 0;
}

HOT_INLINE void durations_add(struct trace_durations *durations, int64_t duration)
{
    durations->sum += duration;
    if (UNLIKELY(duration < durations->min))
        durations->min = duration;
    if (UNLIKELY(duration > durations->max))
        durations->max = duration;
    durations->calls++;
}

void value_row_halve(struct trace_value_row *row);

HOT_INLINE void value_row_add(struct trace_value_row *row, int64_t duration, uint32_t bucket)
{
    if (UNLIKELY(++row->buckets[bucket] == UINT32_MAX))
        value_row_halve(row);
    durations_add(&row->durations, duration);
}

#define NO_DURATIONS ((struct trace_durations){.min = INT64_MAX, .max = INT64_MIN})

#endif
