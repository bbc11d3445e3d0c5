#include "analyzer/diff/runs.h"

#include "analyzer/ranks/jobs.h"

#include <math.h>

// Random seeds and timing move a program's calls by less than this.
#define CALLS_TOLERANCE 0.05

void runs_find(struct runs *runs, const struct profile *profile)
{
    struct jobs jobs = {0};

    *runs = (struct runs){0};
    jobs_update(&jobs, profile);
    array_each(job, &jobs.list)
        array_append(&runs->list,
                     (struct run){.first = &profile->processes.items[job->first_process],
                                  .ranks = job->ranks});

    struct run *list = runs->list.items;
    const uint32_t *places = jobs.by_process.items;

    for (uint32_t index = 0; index < profile->processes.count; index++)
        array_append(&list[places[index]].processes, &profile->processes.items[index]);
    for (uint32_t index = 0; index < profile->threads.count; index++)
        array_append(&list[places[profile->threads.items[index].process]].threads, index);
    for (uint32_t index = 0; index < profile->tallies.count; index++) {
        uint32_t process = profile->threads.items[profile->tallies.items[index].thread].process;

        array_append(&list[places[process]].tallies, index);
        list[places[process]].calls += (double)profile_value(profile, METRIC_CALLS, index);
    }
    jobs_free(&jobs);
}

void runs_free(struct runs *runs)
{
    array_each(run, &runs->list) {
        array_free(&run->processes);
        array_free(&run->threads);
        array_free(&run->tallies);
    }
    array_each(repeat, &runs->repeats)
        array_free(&repeat->runs);
    array_free(&runs->list);
    array_free(&runs->repeats);
}

bool runs_are_alike(const struct run *one, const struct run *other)
{
    return fabs(one->calls - other->calls) <= CALLS_TOLERANCE * fmax(one->calls, other->calls);
}

bool runs_are_among(const struct runs *some, const struct runs *all)
{
    struct map known = {0};
    bool are_known = true;

    array_each(run, &all->list)
        map_number(&known, run->first->run_id, run->first->image_id);
    array_each(run, &some->list)
        are_known &= map_find(&known, run->first->run_id, run->first->image_id) != MAP_ABSENT;
    map_free(&known);
    return are_known;
}

double runs_mean_of(const struct runs *runs, const struct profile *profile, uint32_t metric)
{
    double sum = 0;

    array_each(run, &runs->list) {
        array_each(tally, &run->tallies)
            sum += run->weight * (double)profile_value(profile, metric, *tally);
    }
    return sum / (double)runs->repeats.count;
}

double *runs_thread_weights(const struct runs *runs, const struct profile *profile)
{
    double *weights = memory_allocate(profile->threads.count, sizeof *weights);

    array_each(run, &runs->list) {
        array_each(thread, &run->threads)
            weights[*thread] = run->weight / (double)runs->repeats.count;
    }
    return weights;
}

static int64_t start_of(const struct runs *runs, size_t repeat)
{
    return runs->repeats.items[repeat].runs.items[0]->first->start_unix_ns;
}

bool runs_are_interleaved(const struct runs *one, const struct runs *other)
{
    size_t count = one->repeats.count, other_count = other->repeats.count;
    size_t next = 0, other_next = 0, turns = 0;
    bool was_one = false;

    while (next < count || other_next < other_count) {
        bool is_one = other_next == other_count ||
                      (next < count && start_of(one, next) < start_of(other, other_next));

        turns += next + other_next > 0 && is_one != was_one;
        was_one = is_one;
        ++*(is_one ? &next : &other_next);
    }
    return turns >= 2 && turns >= count && turns >= other_count;
}
