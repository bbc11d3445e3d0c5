// A trace tells how long each thread was preempted, but not in which functions. So a function's
// blocking is known only to lie between two bounds, which meet if its thread did just one of the
// two kinds of waiting.
#include "analyzer/gate/blocking.h"

#include <math.h>

#include "analyzer/views/summary.h"

// Preemption falls on code by its CPU time, but in lumps: a target may get this many times its
// share, and a time slice more.
#define MOST_OF_SHARE 3
#define TIME_SLICE_NS 10e6

#define ROUNDING_NS 10e3 // of all a thread's paths together

// Page faults and wake-ups make a program block for this share of its CPU time by chance.
#define CHANCE_SHARE 0.01

// Of one thread, or of the group or pool whose tallies it has.
struct usage {
    double cpu, preempted;
    double unlisted; // time that the analyzer's filters took out
    double wait, target_wait;
    double target_cpu; // hooks included
};

// Means over a side's repeats.
struct totals {
    double low, high; // the target's blocking
    double cpu, preempted;
    double threads; // the most in a run
};

static struct usage *usages_of(const struct profile *profile, const bool *holds)
{
    struct usage *usages = memory_allocate(profile->threads.count, sizeof *usages);

    for (uint32_t index = 0; index < profile->threads.count; index++) {
        const struct thread *thread = &profile->threads.items[index];
        struct usage *usage = &usages[thread_with_tallies(profile, index)];

        usage->cpu += (double)thread->cpu_ns;
        usage->preempted += (double)thread->preempted_ns;
        usage->unlisted += (double)thread->wall_ns - (double)thread->paused_ns -
                           (double)thread->overhead_ns - (double)thread->outside_ns;
    }
    for (size_t index = 0; index < profile->tallies.count; index++) {
        const struct tally *tally = &profile->tallies.items[index];
        struct usage *usage = &usages[tally->thread];
        double wait = (double)profile_value(profile, METRIC_WAIT, index);
        double hooks = 2 * profile->threads.items[tally->thread].call_doubt_ns *
                       (double)profile_value(profile, METRIC_CALLS, index);

        usage->unlisted -= (double)profile_value(profile, METRIC_TIME, index);
        usage->wait += wait;
        if (holds[tally->path]) {
            usage->target_wait += wait;
            usage->target_cpu += (double)profile_value(profile, METRIC_CPU, index) + hooks;
        }
    }
    return usages;
}

static double most_blocked(const struct usage *usage)
{
    double blocked = usage->wait + fmax(usage->unlisted, 0) - usage->preempted;

    if (usage->preempted == 0)
        return usage->target_wait;
    return blocked < ROUNDING_NS ? 0 : fmin(usage->target_wait, blocked);
}

static double least_blocked(const struct usage *usage)
{
    double share = usage->target_cpu / fmax(usage->cpu, 1);
    double preempted =
        fmin(usage->preempted, MOST_OF_SHARE * share * usage->preempted + TIME_SLICE_NS);

    return fmin(fmax(usage->target_wait - preempted, 0), most_blocked(usage));
}

static struct totals measure_side(const struct comparison *comparison, enum side side,
                                  const struct target *target, struct series *series)
{
    struct usage *usages = usages_of(comparison->profiles[side], target->holds[side]);
    struct totals totals = {0};

    array_each(run, &comparison->runs[side].list) {
        double share = run->weight / (double)comparison->run_counts[side];

        totals.threads = fmax(totals.threads, (double)run->threads.count);
        array_each(thread, &run->threads) {
            const struct usage *usage = &usages[*thread];
            double low = least_blocked(usage), high = most_blocked(usage);

            series->values[side][run->repeat] += run->weight * (low + high) / 2;
            totals.low += share * low;
            totals.high += share * high;
            totals.cpu += share * usage->cpu;
            totals.preempted += share * usage->preempted;
        }
    }
    free(usages);
    return totals;
}

// A thread that waits for another waits longer when the machine is slow or crowded. This is how
// much that may have added to the old side's blocking; it is negative if the machine got better.
static double stretch_of(const struct totals *old, const struct totals *new, double speed)
{
    double old_busy = old->cpu + old->preempted;

    if (old->cpu <= 0 || new->cpu <= 0)
        return 0;

    double new_busy = speed * old->cpu * (1 + new->preempted / new->cpu);

    return (new_busy - old_busy) * fmin(old->high / old_busy, old->threads);
}

void blocking_add(struct rise *rise, const struct comparison *comparison,
                  const struct target *target, struct series *series)
{
    struct totals old = measure_side(comparison, SIDE_OLD, target, series);
    struct totals new = measure_side(comparison, SIDE_NEW, target, series);
    double stretch = stretch_of(&old, &new, rise->speed);

    rise->old += (old.low + old.high) / 2;
    rise->new += (new.low + new.high) / 2;
    rise->least += new.low - old.high - fmax(stretch, 0) - fmin(CHANCE_SHARE * new.cpu, new.high);
    rise->most += new.high - old.low - (old.threads > 1 ? fmin(stretch, 0) : 0);
}
