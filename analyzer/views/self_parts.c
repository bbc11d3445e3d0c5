#include "analyzer/views/self_parts.h"

#include <string.h>

struct splitter {
    const struct profile *profile;
    void (*visit)(void *context, const struct self_part *part);
    void *context;
    struct amounts *unplaced; // by path, for the thread at hand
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
    enum metric metric = profile_sampled_metric(profile, thread);

    for (; splitter->next_hit < profile->hits.count; splitter->next_hit++) {
        const struct hit *hit = &profile->hits.items[splitter->next_hit];
        struct self_part part = {.thread = thread, .path = hit->path, .site = hit->own_site};
        int64_t *unplaced = &splitter->unplaced[hit->path].values[metric];

        if (hit->thread > thread)
            return;
        part.amounts.values[metric] = amount_clamp(hit->weight, 0, *unplaced);
        *unplaced -= part.amounts.values[metric];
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
        for (int metric = 0; metric < METRIC_COUNT; metric++)
            amount_add(&splitter->unplaced[tallies[end].path].values[metric],
                       profile->values[metric].items[end]);
    }
    place_hits(splitter, thread);
    for (size_t tally = first; tally < end; tally++) {
        uint32_t path = tallies[tally].path;

        offer(splitter, &(struct self_part){thread, path, NONE, splitter->unplaced[path]});
        splitter->unplaced[path] = (struct amounts){0};
    }
    return end;
}

void visit_self_parts(const struct profile *profile,
                      void (*visit)(void *context, const struct self_part *part), void *context)
{
    struct splitter splitter = {profile, visit, context,
                                memory_allocate(profile->paths.count, sizeof(struct amounts)), 0};

    for (size_t tally = 0; tally < profile->tallies.count;)
        tally = split_thread(&splitter, tally);
    free(splitter.unplaced);
}
