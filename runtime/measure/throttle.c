#include "runtime/measure/throttle.h"

#include <string.h>

#include "runtime/measure/patching.h"
#include "runtime/watch/watches.h"

enum {
    TOTALS = 8192,
    MOST_PROBES = 16,
    HOT_CALLS = 2000,
    TINY_MICROSECONDS = 1, // the mean duration, callees included
    // With no durations to go by, the rate of calls must show that they are short.
    HOT_UNTIMED_CALLS = 20000,
    UNTIMED_MICROSECONDS_APART = 20,
    // Between reviews, as multiples of one's length: after one that throttled, and otherwise.
    BUSY_SPACING = 4,
    IDLE_SPACING = 100,
};

struct function_total {
    uintptr_t function;
    uint64_t calls;
    int64_t time;
    uint16_t module;
};

static bool has_record(const struct node *node)
{
    return node->id != TRACE_ID_OUTSIDE && node->id != TRACE_ID_DROPPED && !node->hidden &&
           !(node->flags & (TRACE_RECORD_SAMPLE | TRACE_RECORD_NAMED));
}

static struct function_total *total_of(struct throttle *throttle, uintptr_t function)
{
    uint64_t index = trace_hash_word(0, function);

    for (int probe = 0; probe < MOST_PROBES; probe++, index++) {
        struct function_total *total = &throttle->totals[index % TOTALS];

        if (total->function == 0 || total->function == function) {
            total->function = function;
            return total;
        }
    }
    return NULL;
}

static bool is_tiny_and_hot(const struct function_total *total, uint64_t thread_age)
{
    if (!calls_are_timed())
        return total->calls >= HOT_UNTIMED_CALLS &&
               thread_age < total->calls * clock_ticks_in(UNTIMED_MICROSECONDS_APART);
    return total->calls >= HOT_CALLS &&
           total->time < (int64_t)(total->calls * clock_ticks_in(TINY_MICROSECONDS));
}

static bool is_watched(uintptr_t function)
{
    return hot.watcher != NULL && watches_find(function, module_at(function)) != NULL;
}

bool throttle_review(struct throttle *throttle, struct records *records)
{
    uint64_t start = clock_now();
    bool throttled = false;

    if (throttle->totals == NULL)
        throttle->totals = arena_allocate(records->map.arena, TOTALS * sizeof *throttle->totals);
    if (throttle->totals == NULL || start < throttle->next_review)
        return false;
    memset(throttle->totals, 0, TOTALS * sizeof *throttle->totals);
    NODE_MAP_EACH(node, &records->map)
    {
        bool is_running = has_record(node) && node->entry.span != 0;
        struct function_total *total = is_running ? total_of(throttle, node->function) : NULL;

        if (total != NULL) {
            total->module = node->modules[0];
            total->calls += node->counters->calls;
            total->time += node->counters->sum;
        }
    }
    for (const struct function_total *total = throttle->totals; total < throttle->totals + TOTALS;
         total++) {
        if (is_tiny_and_hot(total, start - hot.live->start_ticks) && !is_watched(total->function))
            throttled |= patching_add(total->function, total->module);
    }
    throttle_catch_up(throttle, records);
    throttle->next_review =
        start + (clock_now() - start) * (throttled ? BUSY_SPACING : IDLE_SPACING);
    return throttled;
}

void throttle_catch_up(struct throttle *throttle, struct records *records)
{
    if (throttle->throttled_seen == patching_count())
        return;
    throttle->throttled_seen = patching_count();
    NODE_MAP_EACH(node, &records->map)
    {
        if (node->entry.span == 0 || node->counters == NULL ||
            !patching_was_throttled(node->function))
            continue;
        node->entry = (struct window){0};
        if (has_record(node))
            ((struct trace_record *)node->counters)->flags |= TRACE_RECORD_THROTTLED;
    }
}
