#include "analyzer/views/summary.h"

#include "analyzer/base/amount.h"

static int64_t sum_of_metric(const struct profile *profile, enum metric metric)
{
    int64_t sum = 0;

    array_each(value, &profile->values[metric])
        amount_add(&sum, *value);
    return sum;
}

struct summary summarize(const struct profile *profile)
{
    const struct process *first = &profile->processes.items[0];
    struct summary summary = {.command = first->command,
                              .clock = first->clock,
                              .total_ns = sum_of_metric(profile, METRIC_TIME),
                              .calls = sum_of_metric(profile, METRIC_CALLS)};
    int64_t covered_until = 0;

    array_each(process, &profile->processes) {
        int64_t start = amount_max(process->start_unix_ns, covered_until);

        covered_until = amount_max(start, amount_sum(process->start_unix_ns, process->wall_ns));
        amount_add(&summary.wall_ns, covered_until - start);
        amount_add(&summary.dropped_calls, process->dropped_calls);
        if (process->clock != first->clock)
            summary.clock = "mixed";
    }
    array_each(thread, &profile->threads) {
        amount_add(&summary.cpu_ns, thread->cpu_ns);
        amount_add(&summary.overhead_ns, thread->overhead_ns);
    }
    return summary;
}

struct thread_totals *total_by_thread(const struct profile *profile)
{
    struct thread_totals *totals = memory_allocate(profile->threads.count, sizeof *totals);

    for (size_t tally = 0; tally < profile->tallies.count; tally++) {
        for (int metric = 0; metric < METRIC_COUNT; metric++)
            amount_add(&totals[profile->tallies.items[tally].thread].values[metric],
                       profile->values[metric].items[tally]);
    }
    return totals;
}
