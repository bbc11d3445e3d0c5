#include "analyzer/diff/runs.h"

#include "analyzer/model/jobs.h"

void runs_find(struct runs *runs, const struct profile *profile)
{
    struct jobs jobs = {0};

    *runs = (struct runs){0};
    jobs_update(&jobs, profile);
    array_each(job, &jobs.list)
        array_append(&runs->list,
                     (struct run){.first = &profile->processes.items[job->first_process]});
    for (uint32_t index = 0; index < profile->tallies.count; index++) {
        uint32_t process = profile->threads.items[profile->tallies.items[index].thread].process;

        array_append(&runs->list.items[jobs.by_process.items[process]].tallies, index);
    }
    jobs_free(&jobs);
}

void runs_free(struct runs *runs)
{
    array_each(run, &runs->list)
        array_free(&run->tallies);
    array_free(&runs->list);
}

bool runs_are_interleaved(const struct runs *one, const struct runs *other)
{
    size_t count = one->list.count, other_count = other->list.count;
    size_t next = 0, other_next = 0, turns = 0;
    bool was_one = false;

    while (next < count || other_next < other_count) {
        bool is_one = other_next == other_count ||
                      (next < count && one->list.items[next].first->start_unix_ns <
                                           other->list.items[other_next].first->start_unix_ns);

        turns += next + other_next > 0 && is_one != was_one;
        was_one = is_one;
        ++*(is_one ? &next : &other_next);
    }
    return turns >= 2 && turns >= count && turns >= other_count;
}
