// Sorts a tally's calls by the value of one parameter, in a bounded number of rows.
//
// The first values each get a row. Later ones go to a range if they are numbers, and else to the
// rest; but one that turns out to be common takes the place of the rarest. Only the tally's thread
// calls.
#ifndef CPROF_WATCH_VALUE_ROWS_H
#define CPROF_WATCH_VALUE_ROWS_H

#include "runtime/hot/watched_call.h"

enum { MOST_VALUES = 64, VALUE_CHAINS = 256, CANDIDATES = 128, RANGES = 512 };

struct value_rows {
    struct trace_value_row *rest;
    uint8_t type, size; // of the numbers that have ranges; else TRACE_TYPE_OTHER
    uint8_t count;
    bool is_out_of_room, has_overflowed;
    uint64_t rarest; // the calls of the rarest value, when they were last looked at

    uint8_t chains[VALUE_CHAINS], next[MOST_VALUES]; // indices plus 1
    struct kept_value {
        uint64_t key;
        struct trace_value_row *row;
    } values[MOST_VALUES];

    // Values with no row vote here, each for itself and against the others of its place.
    struct candidate {
        uint32_t tag, votes;
    } candidates[CANDIDATES];
    struct trace_value_row *ranges[RANGES];
};

// With the watches' lock. False if there is no room.
bool value_rows_start(struct value_rows *rows, const struct trace_parameter *parameter,
                      uint32_t tally, unsigned index);

HOT_INLINE struct trace_value_row *value_rows_find(const struct value_rows *rows, uint64_t key)
{
    for (unsigned at = rows->chains[key % VALUE_CHAINS]; at != 0; at = rows->next[at - 1]) {
        if (rows->values[at - 1].key == key)
            return rows->values[at - 1].row;
    }
    return NULL;
}

// The row for a recorded value that has none of its own. If one has to be made, that needs the
// watches' lock and `may_add`; the result is otherwise NULL.
struct trace_value_row *value_rows_place(struct value_rows *rows, uint64_t key,
                                         const uint8_t *value, bool may_add);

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
