// The slowest of the calls that it is offered, in memory that does not grow with the others.
#ifndef CPROF_TIMELINE_RANKING_H
#define CPROF_TIMELINE_RANKING_H

#include "analyzer/timeline/inspect.h"

// It starts with its row, for compare_slowest_first.
struct ranked_call {
    struct slow_call row;
    struct sought_call place;
    char *arguments, *result; // allocated, or NULL
};

// Zeroed, it is empty. Each function here takes how many calls are `wanted`, which is at least 1.
struct ranking {
    ARRAY(struct ranked_call) calls;
    bool is_full; // the first `wanted` are then in order
};

// False if a call of this duration is sure to be turned down.
static inline bool ranking_may_take(const struct ranking *ranking, size_t wanted, int64_t ns)
{
    return !ranking->is_full || ns >= ranking->calls.items[wanted - 1].row.duration_ns;
}

// `values` may be NULL.
void ranking_offer(struct ranking *ranking, size_t wanted, const struct slow_call *call,
                   struct sought_call place, const struct call_values *values);

// Leaves only the wanted calls, the slowest first, with their values in their rows.
void ranking_finish(struct ranking *ranking, size_t wanted, struct string_pool *strings);

// Once it is finished.
void ranking_free(struct ranking *ranking);

#endif
