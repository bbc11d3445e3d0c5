#include "analyzer/views/self_parts.h"

#include <string.h>

struct splitter {
    const struct profile *profile;
    void (*visit)(void *context, const struct self_part *part);
    void *context;
    ARRAY(uint32_t) held;            // the metrics that have any value
    int64_t *unplaced[MOST_METRICS]; // for those: by path, for the thread at hand
    size_t next_hit;
};

static void offer(const struct splitter *splitter, const struct self_part *part)
{
    if (memcmp(&part->amounts, &(struct amounts){0}, sizeof part->amounts) != 0)
        splitter->visit(splitter->context, part);
}

static void place_hits(struct splitter *splitter, uint32_t thread)
{
    const struct profile *profile = splitter->profile;

    for (; splitter->next_hit < profile->hits.count; splitter->next_hit++) {
        const struct hit *hit = &profile->hits.items[splitter->next_hit];
        bool has_chain = profile->sites.items[hit->site].inlining != NONE;
        struct self_part part = {
            .thread = thread, .path = hit->path, .site = has_chain ? hit->site : hit->own_site};

        if (hit->thread > thread)
            return;
        array_each(metric, &splitter->held) {
            int64_t *unplaced = &splitter->unplaced[*metric][hit->path];

            if (metric_of_hits(*metric) != hit->metric)
                continue;
            part.amounts.values[*metric] = amount_clamp(hit->weight, 0, *unplaced);
            *unplaced -= part.amounts.values[*metric];
        }
        offer(splitter, &part);
    }
}

// Returns the first tally of the next thread.
static size_t split_thread(struct splitter *splitter, size_t first)
{
    const struct profile *profile = splitter->profile;
    const struct tally *tallies = profile->tallies.items;
    uint32_t thread = tallies[first].thread;
    size_t end = first;

    for (; end < profile->tallies.count && tallies[end].thread == thread; end++) {
        array_each(metric, &splitter->held)
            splitter->unplaced[*metric][tallies[end].path] = profile_value(profile, *metric, end);
    }
    place_hits(splitter, thread);
    for (size_t tally = first; tally < end; tally++) {
        struct self_part rest = {.thread = thread, .path = tallies[tally].path, .site = NONE};

        array_each(metric, &splitter->held)
            rest.amounts.values[*metric] = splitter->unplaced[*metric][rest.path];
        offer(splitter, &rest);
    }
    return end;
}

void visit_self_parts(const struct profile *profile,
                      void (*visit)(void *context, const struct self_part *part), void *context)
{
    struct splitter splitter = {.profile = profile, .visit = visit, .context = context};

    for (uint32_t metric = 0; metric < profile->metrics.count; metric++) {
        if (profile->values[metric].count == 0)
            continue;
        array_append(&splitter.held, metric);
        splitter.unplaced[metric] = memory_allocate(profile->paths.count, sizeof(int64_t));
    }
    for (size_t tally = 0; tally < profile->tallies.count;)
        tally = split_thread(&splitter, tally);
    array_each(metric, &splitter.held)
        free(splitter.unplaced[*metric]);
    array_free(&splitter.held);
}
