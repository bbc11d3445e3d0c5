#include "analyzer/diff/runs.h"

// The ranks of a job have run ids of their own, and nothing names the job: the nth start of each
// rank is taken to belong to the nth job.
struct finder {
    struct runs *runs;
    struct map by_id, starts_by_rank, by_job;
};

static uint32_t add_run(struct finder *finder, const struct process *first)
{
    return array_append(&finder->runs->list, (struct run){.first = first});
}

static uint32_t run_of_rank(struct finder *finder, const struct process *process)
{
    uint32_t *job = map_slot(&finder->starts_by_rank, process->rank, 0);

    *job = *job == NONE ? 0 : *job + 1;

    uint32_t *slot = map_slot(&finder->by_job, *job, 0);

    if (*slot == NONE)
        *slot = add_run(finder, process);
    return *slot;
}

static uint32_t run_of(struct finder *finder, const struct process *process)
{
    uint32_t *slot = map_slot(&finder->by_id, process->run_id, 0);

    if (*slot == NONE)
        *slot = process->rank < 0 ? add_run(finder, process) : run_of_rank(finder, process);
    return *slot;
}

void runs_find(struct runs *runs, const struct profile *profile)
{
    struct finder finder = {.runs = runs};
    uint32_t *by_process = memory_allocate(profile->processes.count, sizeof *by_process);

    *runs = (struct runs){0};
    for (size_t index = 0; index < profile->processes.count; index++)
        by_process[index] = run_of(&finder, &profile->processes.items[index]);
    for (uint32_t index = 0; index < profile->tallies.count; index++) {
        uint32_t process = profile->threads.items[profile->tallies.items[index].thread].process;

        array_append(&runs->list.items[by_process[process]].tallies, index);
    }
    free(by_process);
    map_free(&finder.by_id);
    map_free(&finder.starts_by_rank);
    map_free(&finder.by_job);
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
