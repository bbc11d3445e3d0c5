#include "analyzer/ranks/spreads.h"

#include "analyzer/model/paths.h"

// One thread's tallies.
struct stretch {
    const struct process *process;
    size_t first, end;
};

struct sums {
    int64_t self, total;
};

// `below` and `sums` are all 0 between one rank's metric and the next.
struct work {
    struct spreader *spreader;
    const struct profile *profile;
    bool *is_in_mpi;         // by path
    int64_t *below;          // by path
    struct sums *sums;       // by function
    ARRAY(uint32_t) touched; // the functions with sums
};

void spreader_init(struct spreader *spreader, const struct profile *profile)
{
    *spreader = (struct spreader){0};
    array_each(spread, &profile->spreads)
        rows_merge(&spreader->rows, TABLE(spreads), &spreader->index, spread);
    array_each(subtotal, &profile->subtotals)
        array_append(&spreader->rows.subtotals, *subtotal);
}

// Code without hooks that MPI calls, such as sched_yield, is MPI's too.
static bool *paths_in_mpi(const struct profile *profile)
{
    bool *is_in_mpi = memory_allocate(profile->paths.count, sizeof *is_in_mpi);

    for (size_t index = 0; index < profile->paths.count; index++) {
        const struct path *path = &profile->paths.items[index];
        const struct function *function = &profile->functions.items[path->function];

        is_in_mpi[index] =
            function->waits_in_mpi ||
            (function->is_uncounted && path->parent != NONE && is_in_mpi[path->parent]);
    }
    return is_in_mpi;
}

static void add_stretch(struct work *work, const struct stretch *stretch, uint32_t metric)
{
    const struct profile *profile = work->profile;
    struct subtotal subtotal = {.thread = profile->tallies.items[stretch->first].thread,
                                .metric = metric};
    bool counts_waiting = metric_is_time(metric) || metric_is_event(metric);

    for (size_t tally = stretch->end; tally-- > stretch->first;) {
        uint32_t index = profile->tallies.items[tally].path;
        const struct path *path = &profile->paths.items[index];
        int64_t self = profile_value(profile, metric, tally);
        int64_t total = amount_sum(self, work->below[index]);
        int64_t outermost = work->spreader->is_outermost.items[index] ? total : 0;
        struct sums *sums = &work->sums[path->function];

        work->below[index] = 0;
        if (path->parent != NONE && !path_is_of_pairs(profile, index))
            amount_add(&work->below[path->parent], total);
        if ((sums->self | sums->total) == 0 && (self | outermost) != 0)
            array_append(&work->touched, path->function);
        amount_add(&sums->self, self);
        amount_add(&sums->total, outermost);
        amount_add(&subtotal.value, self);
        amount_add(&subtotal.in_mpi, counts_waiting && work->is_in_mpi[index] ? self : 0);
    }
    if (subtotal.value > 0)
        array_append(&work->spreader->rows.subtotals, subtotal);
}

static void add_rank(struct work *work, const struct stretch *first, const struct stretch *end,
                     uint32_t metric)
{
    for (const struct stretch *stretch = first; stretch < end; stretch++)
        add_stretch(work, stretch, metric);
    array_each(function, &work->touched) {
        for (int is_total = 0; is_total <= 1; is_total++) {
            int64_t value = is_total ? work->sums[*function].total : work->sums[*function].self;
            struct rank_spread spread = {
                *function,  metric,       is_total,     .max_rank = first->process->rank,
                .ranks = 1, .min = value, .max = value, .sum = value};

            if (value > 0)
                rows_merge(&work->spreader->rows, TABLE(spreads), &work->spreader->index, &spread);
        }
        work->sums[*function] = (struct sums){0};
    }
    work->touched.count = 0;
}

static int compare_ranks(const void *left_item, const void *right_item)
{
    const struct process *left = ((const struct stretch *)left_item)->process;
    const struct process *right = ((const struct stretch *)right_item)->process;

    return COMPARE(left->run_id, right->run_id) ?: COMPARE(left->rank, right->rank);
}

static void add_ranks(struct spreader *spreader, const struct profile *profile,
                      const struct stretch *first, const struct stretch *last)
{
    struct work work = {spreader, profile, paths_in_mpi(profile),
                        .below = memory_allocate(profile->paths.count, sizeof *work.below),
                        .sums = memory_allocate(profile->functions.count, sizeof *work.sums)};

    if (spreader->is_outermost.count != profile->paths.count) {
        array_free(&spreader->is_outermost);
        spreader->is_outermost.items = outermost_paths(profile);
        spreader->is_outermost.count = profile->paths.count;
    }
    for (const struct stretch *end = first; first <= last; first = end) {
        while (end <= last && compare_ranks(first, end) == 0)
            end++;
        for (uint32_t metric = 0; metric < profile->metrics.count; metric++) {
            if (profile->values[metric].count > 0)
                add_rank(&work, first, end, metric);
        }
    }
    array_free(&work.touched);
    free(work.is_in_mpi);
    free(work.below);
    free(work.sums);
}

void spreader_measure(struct spreader *spreader, const struct profile *profile)
{
    const struct tally *tallies = profile->tallies.items;
    ARRAY(struct stretch) stretches = {0};

    for (size_t first = 0, end = 0; first < profile->tallies.count; first = end) {
        const struct thread *thread = &profile->threads.items[tallies[first].thread];
        const struct process *process = &profile->processes.items[thread->process];

        while (end < profile->tallies.count && tallies[end].thread == tallies[first].thread)
            end++;
        if (process->rank >= 0 && thread->pool == NONE)
            array_append(&stretches, (struct stretch){process, first, end});
    }
    array_sort(&stretches, compare_ranks);
    if (stretches.count > 0)
        add_ranks(spreader, profile, stretches.items, &array_last(&stretches));
    array_free(&stretches);
}

const struct rank_spread *spreader_find(const struct spreader *spreader, uint32_t function,
                                        uint32_t metric, bool is_total)
{
    uint32_t index = rows_find(&spreader->index, TABLE(spreads),
                               &(struct rank_spread){function, metric, .is_total = is_total});

    return index == NONE ? NULL : &spreader->rows.spreads.items[index];
}

void spreader_free(struct spreader *spreader)
{
    profile_free(&spreader->rows);
    array_free(&spreader->is_outermost);
    row_index_free(&spreader->index);
}
