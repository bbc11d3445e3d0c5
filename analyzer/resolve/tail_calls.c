#include "analyzer/resolve/tail_calls.h"

// A search that needs more, as among an interpreter's handlers, would hardly find a single way.
enum { MOST_TRANSFERS_SEARCHED = 2048 };

#define NO_STEP (MAP_ABSENT - 1)

static uint64_t key_of(struct departure from)
{
    return map_pair(from.is_function, from.index);
}

void tail_calls_add(struct tail_calls *calls, struct departure from, uint32_t function,
                    uint32_t site)
{
    uint32_t *known = map_slot(&calls->known, key_of(from), function);

    if (*known == MAP_ABSENT) {
        uint32_t *first = map_slot(&calls->firsts, key_of(from), 0);

        *known = *first =
            array_append(&calls->transfers, (struct transfer){function, site, *first});
    }
    if (calls->transfers.items[*known].site != site)
        calls->transfers.items[*known].site = MAP_ABSENT;
    calls->has_jumps |= from.is_function;
}

static const struct transfer *transfer_at(const struct tail_calls *calls, uint32_t index)
{
    return index == MAP_ABSENT ? NULL : &calls->transfers.items[index];
}

const struct transfer *tail_calls_find(const struct tail_calls *calls, struct departure from,
                                       uint32_t function)
{
    return transfer_at(calls, map_find(&calls->known, key_of(from), function));
}

static const struct transfer *first_from(const struct tail_calls *calls, struct departure from)
{
    return transfer_at(calls, map_find(&calls->firsts, key_of(from), 0));
}

uint32_t tail_calls_only(const struct tail_calls *calls, struct departure from)
{
    const struct transfer *first = first_from(calls, from);

    return first && first->next == MAP_ABSENT ? first->function : MAP_ABSENT;
}

// Takes from `*budget`. The answer means nothing once that is below 0.
static bool leads_to(const struct tail_calls *calls, uint32_t start, uint32_t goal, int *budget)
{
    ARRAY(uint32_t) found = {0};
    struct map seen = {0};
    bool leads = false;

    array_append(&found, start);
    for (size_t at = 0; at < found.count && !leads; at++) {
        for (const struct transfer *each =
                 first_from(calls, (struct departure){found.items[at], true});
             each && !leads && --*budget >= 0; each = transfer_at(calls, each->next)) {
            leads = each->function == goal;
            map_find_or_append(&seen, each->function, 0, &found, each->function);
        }
    }
    array_free(&found);
    map_free(&seen);
    return leads;
}

static uint32_t find_step(const struct tail_calls *calls, struct departure from, uint32_t goal)
{
    int budget = MOST_TRANSFERS_SEARCHED;
    uint32_t step = NO_STEP;

    for (const struct transfer *each = first_from(calls, from); each && --budget >= 0;
         each = transfer_at(calls, each->next)) {
        if (!leads_to(calls, each->function, goal, &budget))
            continue;
        if (step != NO_STEP)
            return NO_STEP;
        step = each->function;
    }
    return budget < 0 ? NO_STEP : step;
}

uint32_t tail_calls_step(struct tail_calls *calls, struct departure from, uint32_t goal)
{
    if (!calls->has_jumps || tail_calls_find(calls, from, goal))
        return MAP_ABSENT;

    uint32_t *step = map_slot(&calls->steps, key_of(from), goal);

    if (*step == MAP_ABSENT)
        *step = find_step(calls, from, goal);
    return *step == NO_STEP ? MAP_ABSENT : *step;
}

void tail_calls_free(struct tail_calls *calls)
{
    array_free(&calls->transfers);
    map_free(&calls->firsts);
    map_free(&calls->known);
    map_free(&calls->steps);
}
