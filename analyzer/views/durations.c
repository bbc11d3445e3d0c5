#include "analyzer/views/durations.h"

#include "analyzer/model/rows.h"

static void merge_processes(struct duration_table *table, const struct profile *profile,
                            const bool *chosen)
{
    struct row_index durations = {0}, bins = {0}, watches = {0};

    array_each(each, &profile->durations) {
        struct durations row = *each;

        row.process = 0;
        amount_add(&table->entries, row.entries);
        if (chosen[row.function])
            rows_merge(&table->merged, TABLE(durations), &durations, &row);
    }
    array_each(each, &profile->duration_bins) {
        struct duration_bin bin = *each;

        bin.process = 0;
        if (chosen[bin.function])
            rows_merge(&table->merged, TABLE(duration_bins), &bins, &bin);
    }
    array_each(each, &profile->watches) {
        struct watched_function watch = *each;

        watch.process = 0;
        if (chosen[watch.function])
            rows_merge(&table->merged, TABLE(watches), &watches, &watch);
    }
    array_each(call, &profile->slow_calls) {
        if (chosen[call->function])
            array_append(&table->merged.slow_calls, *call);
    }
    rows_sort(&table->merged, TABLE(durations));
    rows_sort(&table->merged, TABLE(duration_bins));
    array_sort(&table->merged.slow_calls, compare_slowest_first);
    row_index_free(&durations);
    row_index_free(&bins);
    row_index_free(&watches);
}

// By function, with their bins and their longest calls. The caller frees them.
static struct distribution *find_distributions(const struct profile *merged, size_t count)
{
    struct distribution *rows = memory_allocate(count, sizeof *rows);

    array_each(bin, &merged->duration_bins) {
        struct distribution *row = &rows[bin->function];

        row->bins = row->bins ?: bin;
        row->last_bin = bin;
        row->figures.max_ns = bin->greatest_ns;
        amount_add(&row->figures.calls, bin->count);
    }
    array_each(call, &merged->slow_calls)
        rows[call->function].longest = rows[call->function].longest ?: call;
    array_each(watch, &merged->watches)
        rows[watch->function].watch = watch;
    return rows;
}

void duration_table_build(struct duration_table *table, const struct profile *profile,
                          const bool *chosen, bool counts_partial_calls)
{
    *table = (struct duration_table){0};
    merge_processes(table, profile, chosen);

    struct distribution *rows = find_distributions(&table->merged, profile->functions.count);

    array_each(sums, &table->merged.durations) {
        struct distribution *row = &rows[sums->function];
        int64_t calls = amount_sum(row->figures.calls, counts_partial_calls ? sums->parts : 0);

        if (sums->has_cut_calls)
            array_append(&table->cut_functions, sums->function);
        if (calls == 0) {
            table->absent_functions += sums->short_calls || sums->unknown_calls;
            continue;
        }
        row->sums = sums;
        row->figures.name = profile->functions.items[sums->function].name;
        row->figures.index = sums->function;
        row->figures.self = sums->self_ns;
        row->figures.total = amount_sum(sums->total_ns, counts_partial_calls ? sums->parts_ns : 0);
        row->figures.mean_ns = sums->sum_ns / amount_max(row->figures.calls, 1);
        if (counts_partial_calls && row->longest)
            row->figures.max_ns = row->longest->duration_ns;
        amount_add(&table->calls, calls);
        table->has_only_slowest |= sums->has_only_slowest;
        amount_add(&table->open_calls, sums->open_calls);
        array_append(&table->rows, *row);
    }
    free(rows);
}

void duration_table_free(struct duration_table *table)
{
    array_free(&table->rows);
    array_free(&table->cut_functions);
    profile_free(&table->merged);
}

// The bin of the call at this position, from 1 to `figures.calls`.
static const struct duration_bin *distribution_at(const struct distribution *row, int64_t position)
{
    const struct duration_bin *bin = row->bins;

    for (; bin < row->last_bin && position > bin->count; bin++)
        position -= bin->count;
    return bin;
}

struct percentile distribution_percentile(const struct distribution *row, int percent)
{
    const struct durations *sums = row->sums;
    int64_t position =
        position_of_percentile(amount_sum(row->figures.calls, sums->short_calls), percent);
    struct duration_bin shortest = {.greatest_ns = sums->min_ns,
                                    .is_doubtful = sums->min_is_doubtful};
    const struct duration_bin *bin = percent == 0 ? &shortest : NULL;

    if (position > sums->short_calls)
        bin = distribution_at(row, position - sums->short_calls);
    if (!bin || bin->greatest_ns < sums->short_ns || (percent == 0 && sums->short_calls > 0))
        return (struct percentile){sums->short_ns, .is_upper_bound = true};
    return (struct percentile){bin->greatest_ns,
                               .is_cut = sums->has_cut_calls &&
                                         (percent == 100 || sums->least_cut_ns <= bin->greatest_ns),
                               .is_doubtful = bin->is_doubtful};
}

int64_t distribution_median(const struct distribution *row)
{
    int64_t count = amount_sum(row->figures.calls, row->sums->short_calls);
    int64_t position = count - count / 2 - row->sums->short_calls;

    return position > 0 ? distribution_at(row, position)->greatest_ns : row->sums->short_ns;
}

void describe_timeline(struct writer *text, const struct profile *profile, int64_t calls)
{
    const struct timeline_limits *limits = profile->timeline_limits.items;

    write_format(text, "%s %s.", readable_count(calls).text, plural(calls, "call", "calls"));
    if (profile_is_light(profile))
        write_string(text, " Light mode has only those of the watched functions.");
    if (limits->least_ns > 0)
        write_format(text, " Those under %s were not kept.",
                     readable_duration(limits->least_ns).text);
    if (limits->depth < INT64_MAX)
        write_format(text, " Those below level %s were not kept.",
                     readable_count(limits->depth).text);
    if (limits->ring_mb > 0)
        write_format(text, " A ring of %s MB has lost the oldest.",
                     readable_count(limits->ring_mb).text);
}
