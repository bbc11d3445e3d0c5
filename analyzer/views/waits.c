#include "analyzer/views/waits.h"

#include "analyzer/views/summary.h"

enum { LEAST_WAIT_NS = 100000, LEAST_WAIT_PERCENT = 2, IDLE_PERCENT = 1 };

// The machine was busy if preemption has these shares of the CPU time and of the waiting.
enum { LEAST_PREEMPTED_NS = 1000000, BUSY_PERCENT_OF_CPU = 5, BUSY_PERCENT_OF_WAITING = 1 };

// Of one thread, or of the group or pool whose tallies it has.
struct usage {
    int64_t threads;
    int64_t recorded_cpu_ns, preempted_ns; // whatever filters leave
    int64_t cpu_ns, wait_ns;               // in the tallies
    int64_t repeated_ns;   // of its waiting, in calls that were made more than once for each thread
    bool has_first_thread; // of a process
    bool is_idle;
};

static bool reaches(int64_t part, int percent, int64_t whole)
{
    return 100 * (double)part >= percent * (double)whole;
}

bool waiting_is_notable(int64_t wait_ns, int64_t cpu_ns)
{
    return wait_ns >= LEAST_WAIT_NS && reaches(wait_ns, LEAST_WAIT_PERCENT, cpu_ns);
}

static struct usage *measure_threads(const struct profile *profile)
{
    struct usage *usages = memory_allocate(profile->threads.count, sizeof *usages);
    bool is_light = profile_is_light(profile); // then any call may have been repeated

    array_each(thread, &profile->threads) {
        struct usage *usage =
            &usages[thread_with_tallies(profile, thread - profile->threads.items)];

        usage->threads++;
        amount_add(&usage->recorded_cpu_ns,
                   thread->cpu_ns - amount_sum(thread->paused_cpu_ns, thread->overhead_ns));
        amount_add(&usage->preempted_ns, thread->preempted_ns);
        usage->has_first_thread |= thread->tid == profile->processes.items[thread->process].pid;
    }
    for (size_t tally = 0; tally < profile->tallies.count; tally++) {
        struct usage *usage = &usages[profile->tallies.items[tally].thread];
        int64_t wait_ns = profile_value(profile, METRIC_WAIT, tally);

        amount_add(&usage->cpu_ns, profile_value(profile, METRIC_CPU, tally));
        amount_add(&usage->wait_ns, wait_ns);
        if (is_light || profile_value(profile, METRIC_CALLS, tally) > usage->threads)
            amount_add(&usage->repeated_ns, wait_ns);
    }
    return usages;
}

static bool is_idle(const struct usage *usage, int64_t whole_cpu_ns)
{
    // A filter on functions may have taken the thread's work out of its tallies.
    int64_t cpu_ns = amount_max(usage->cpu_ns, usage->recorded_cpu_ns);
    int64_t blocked_ns = usage->wait_ns - usage->preempted_ns;

    return !usage->has_first_thread && !reaches(cpu_ns, IDLE_PERCENT, blocked_ns) &&
           !(reaches(usage->repeated_ns, IDLE_PERCENT, usage->wait_ns) &&
             reaches(cpu_ns, IDLE_PERCENT, whole_cpu_ns));
}

// If there are no others, idle threads are what was asked for.
static void find_idle_threads(const struct profile *profile, struct usage *usages, int64_t cpu_ns)
{
    bool has_others = false;

    for (size_t index = 0; index < profile->threads.count; index++) {
        usages[index].is_idle = is_idle(&usages[index], cpu_ns);
        has_others |= !usages[index].is_idle && (usages[index].cpu_ns | usages[index].wait_ns) != 0;
    }
    for (size_t index = 0; !has_others && index < profile->threads.count; index++)
        usages[index].is_idle = false;
}

static void add_idle_threads(struct wait_table *table, const struct profile *profile,
                             const struct usage *usages)
{
    int64_t *by_function = memory_allocate(profile->functions.count, sizeof *by_function);

    for (size_t index = 0; index < profile->threads.count; index++)
        table->idle_threads += usages[index].is_idle ? usages[index].threads : 0;
    for (size_t index = 0; index < profile->tallies.count; index++) {
        const struct tally *tally = &profile->tallies.items[index];
        uint32_t function = profile->paths.items[tally->path].function;

        if (!usages[tally->thread].is_idle)
            continue;
        amount_add(&table->idle_ns, profile_value(profile, METRIC_WAIT, index));
        amount_add(&by_function[function], profile_value(profile, METRIC_WAIT, index));
        if (by_function[function] > by_function[table->idle_function])
            table->idle_function = function;
    }
    free(by_function);
}

static int compare_rows(const void *left_item, const void *right_item)
{
    const struct wait_row *left = left_item, *right = right_item;

    return COMPARE(right->ns, left->ns) ?: COMPARE(left->path, right->path);
}

static void add_rows(struct wait_table *table, const struct profile *profile,
                     const struct usage *usages)
{
    struct wait_row *by_path = memory_allocate(profile->paths.count, sizeof *by_path);

    for (size_t index = 0; index < profile->tallies.count; index++) {
        const struct tally *tally = &profile->tallies.items[index];

        if (usages[tally->thread].is_idle)
            continue;
        amount_add(&by_path[tally->path].ns, profile_value(profile, METRIC_WAIT, index));
        amount_add(&by_path[tally->path].calls, profile_value(profile, METRIC_CALLS, index));
    }
    for (uint32_t path = 0; path < profile->paths.count; path++) {
        by_path[path].path = path;
        amount_add(&table->active_ns, by_path[path].ns);
        if (by_path[path].ns > 0)
            array_append(&table->rows, by_path[path]);
    }
    array_sort(&table->rows, compare_rows);
    free(by_path);
}

void wait_table_build(struct wait_table *table, const struct profile *profile)
{
    struct summary summary = summarize(profile);

    *table = (struct wait_table){0};
    if (!profile_has_metric(profile, METRIC_WAIT) ||
        !waiting_is_notable(summary.total_wait_ns, summary.total_cpu_ns))
        return;

    struct usage *usages = measure_threads(profile);

    find_idle_threads(profile, usages, summary.total_cpu_ns);
    add_idle_threads(table, profile, usages);
    add_rows(table, profile, usages);
    table->lacks_stacks = sum_on_stacks(profile, METRIC_WAIT) == 0;
    if (summary.preempted_ns >= LEAST_PREEMPTED_NS &&
        reaches(summary.preempted_ns, BUSY_PERCENT_OF_CPU, summary.cpu_ns) &&
        reaches(summary.preempted_ns, BUSY_PERCENT_OF_WAITING, table->active_ns))
        table->preempted_ns = summary.preempted_ns;
    free(usages);
}

void wait_table_free(struct wait_table *table)
{
    array_free(&table->rows);
}
