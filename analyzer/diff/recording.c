#include "analyzer/diff/recording.h"

#include <string.h>

// A way of recording that changes figures, and so must be on both sides or on neither.
struct trait {
    bool (*holds)(const struct profile *);
    const char *words;
};

static bool was_paused(const struct profile *profile)
{
    bool paused = false;

    array_each(process, &profile->processes)
        paused |= process->paused_ns > 0;
    array_each(thread, &profile->threads)
        paused |= thread->was_paused;
    return paused;
}

static bool is_span(const struct profile *profile)
{
    return profile->span != NULL;
}

const struct function *first_throttled(const struct profile *profile)
{
    array_each(function, &profile->functions) {
        if (function->is_throttled)
            return function;
    }
    return NULL;
}

static bool was_throttled(const struct profile *profile)
{
    return first_throttled(profile) != NULL;
}

static bool was_sampled(const struct profile *profile)
{
    return profile_has_timing(profile, TIMING_SAMPLES);
}

static bool was_clocked(const struct profile *profile)
{
    return profile_has_timing(profile, TIMING_CYCLES);
}

static bool has_heap(const struct profile *profile)
{
    return profile_has_named_metric(profile, "alloc_count");
}

static bool has_locks(const struct profile *profile)
{
    return profile_has_named_metric(profile, "lock_waits");
}

static const struct trait traits_of_all[] = {
    {profile_is_filtered, "was recorded with CPROF_INCLUDE, CPROF_EXCLUDE or CPROF_DEPTH"},
    {was_paused, "was paused for part of a run"},
    {is_span, "starts or stops at a snapshot"},
};

static const struct trait traits_of_times[] = {
    {was_sampled, "has sampled CPU time (CPROF_TIME=samples)"},
    {was_clocked, "has timed calls (CPROF_TIME=cycles)"},
    {was_throttled, "has throttled functions (CPROF_THROTTLE)"},
    {has_heap, "was recorded with --heap"},
    {has_locks, "was recorded with --locks"},
};

static const char *trait_mismatch(struct comparison *comparison, const struct trait *trait)
{
    bool old_has = trait->holds(comparison->profiles[SIDE_OLD]);
    enum side side = old_has ? SIDE_OLD : SIDE_NEW;

    if (old_has == trait->holds(comparison->profiles[SIDE_NEW]))
        return NULL;
    return intern_format(
        &comparison->strings,
        "Only %s %s, so the same code gives other figures. Record both sides alike.",
        comparison->labels[side], trait->words);
}

static void check_ranks(struct comparison *comparison)
{
    const struct run **examples = memory_allocate(comparison->command_count, sizeof(void *));
    bool are_equal = true;

    for (enum side side = 0; side < SIDE_COUNT; side++) {
        array_each(run, &comparison->runs[side].list) {
            if (run->command == NONE || !are_equal)
                continue;

            const struct run *example = examples[run->command] ? examples[run->command] : run;

            examples[run->command] = example;
            are_equal = example->ranks == run->ranks || example->ranks + run->ranks == 1;
            if (!are_equal)
                comparison_add_obstacle(
                    comparison,
                    "The job of %s has the traces of %u ranks, and that of %s has %u. "
                    "Compare whole jobs of one size.",
                    example->first->trace, example->ranks, run->first->trace, run->ranks);
        }
    }
    free(examples);
}

void recording_check(struct comparison *comparison)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (!comparison->profiles[side]->complete)
            comparison_add_obstacle(
                comparison,
                "The %s side, %s, is incomplete, so its figures may be too low. Mend "
                "what its warnings name, and record it again.",
                side_names[side], comparison->labels[side]);
    }
    for (size_t index = 0; index < COUNT_OF(traits_of_all); index++) {
        const char *mismatch = trait_mismatch(comparison, &traits_of_all[index]);

        if (mismatch)
            comparison_add_obstacle(comparison, "%s", mismatch);
    }
    check_ranks(comparison);
}

static bool process_measured(const struct comparison *comparison, const struct process *process,
                             uint32_t metric)
{
    if (metric_is_time(metric))
        return process_has_time(process);
    if (metric == METRIC_EVENTS)
        return process->event != NULL;
    return (process->probes & compared_metric(comparison, metric)->probe) ==
           compared_metric(comparison, metric)->probe;
}

// A profile has a metric if any of its processes does.
static const char *unmeasured_run(struct comparison *comparison, enum side side, uint32_t metric)
{
    array_each(run, &comparison->runs[side].list) {
        bool measured = false;

        array_each(process, &run->processes)
            measured |= process_measured(comparison, *process, metric);
        if (!measured)
            return intern_format(&comparison->strings, "The %s run '%s' (%s) has no %s: %s.",
                                 side_names[side], run->first->command, run->first->trace,
                                 compared_metric(comparison, metric)->name,
                                 compared_metric(comparison, metric)->advice);
    }
    return NULL;
}

const char *recording_mismatch(struct comparison *comparison, uint32_t metric)
{
    const char *old = profile_metric_label(comparison->profiles[SIDE_OLD], metric);
    const char *new = profile_metric_label(comparison->profiles[SIDE_NEW], metric);
    bool is_timed = metric_follows_speed(metric) || metric == METRIC_WAIT;
    const char *mismatch = NULL;

    if (strcmp(old, new) != 0)
        return intern_format(&comparison->strings,
                             "The old side measured %s and the new side %s. Record them alike.",
                             old, new);
    for (size_t index = 0; is_timed && !mismatch && index < COUNT_OF(traits_of_times); index++)
        mismatch = trait_mismatch(comparison, &traits_of_times[index]);
    for (enum side side = 0; !mismatch && side < SIDE_COUNT; side++)
        mismatch = unmeasured_run(comparison, side, metric);
    return mismatch;
}
