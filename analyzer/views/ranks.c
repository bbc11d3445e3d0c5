#include "analyzer/views/ranks.h"

#include "analyzer/ranks/jobs.h"
#include "analyzer/views/summary.h"

#define LEAST_LEAD 0.02

static struct balance balance_of(const struct rank_spread *spread, size_t ranks)
{
    if (!spread || spread->sum == 0 || ranks == 0)
        return (struct balance){.max_rank = -1};

    double mean = (double)spread->sum / (double)ranks;

    return (struct balance){
        .min = spread->ranks < (int64_t)ranks ? 0 : spread->min,
        .mean = amount_round(mean),
        .max = spread->max,
        .max_rank = spread->max_rank,
        .imbalance = (double)spread->max > mean ? (double)spread->max / mean - 1 : 0,
    };
}

struct balance function_balance(const struct rank_table *table, uint32_t function, bool of_total)
{
    return balance_of(
        spreader_find(&table->spreader, function, table->metric, of_total && table->has_totals),
        table->rows.count);
}

static void add_rows(struct rank_table *table, const struct profile *profile)
{
    struct map index = {0};

    array_each(process, &profile->processes) {
        if (process->rank >= 0 &&
            map_number(&index, process->run_id, process->rank) == table->rows.count)
            array_append(&table->rows, (struct rank_row){.first = process});
    }
    array_each(subtotal, &table->spreader.rows.subtotals) {
        const struct process *process =
            &profile->processes.items[profile->threads.items[subtotal->thread].process];
        uint32_t row = map_find(&index, process->run_id, process->rank);

        if (subtotal->metric != table->metric || row == NONE)
            continue;
        amount_add(&table->rows.items[row].total, subtotal->value);
        amount_add(&table->rows.items[row].in_mpi, subtotal->in_mpi);
    }
    map_free(&index);
}

static int compare_rows(const void *left_item, const void *right_item)
{
    const struct rank_row *left = left_item, *right = right_item;

    return COMPARE(rank_work(right), rank_work(left))
               ?: COMPARE(left->first->rank, right->first->rank)
               ?: COMPARE(left->first, right->first);
}

static void weigh_rows(struct rank_table *table)
{
    const struct rank_row *first = table->rows.items;
    struct rank_spread work = {.max_rank = first->first->rank,
                               .ranks = (int64_t)table->rows.count,
                               .min = rank_work(&array_last(&table->rows)),
                               .max = rank_work(first)};

    array_each(row, &table->rows) {
        amount_add(&work.sum, rank_work(row));
        table->has_mpi |= row->in_mpi > 0;
    }
    table->work = balance_of(&work, table->rows.count);
    table->has_straggler =
        (double)(table->work.max - table->work.mean) > LEAST_LEAD * (double)first->total;
}

static size_t count_jobs(const struct profile *profile)
{
    struct jobs jobs = {0};
    size_t count = 0;

    jobs_update(&jobs, profile);
    array_each(job, &jobs.list)
        count += job->ranks > 0;
    jobs_free(&jobs);
    return count;
}

void rank_table_build(struct rank_table *table, const struct profile *profile, uint32_t metric)
{
    *table =
        (struct rank_table){.metric = metric, .has_totals = !metric_is_of_pairs(profile, metric)};
    if (profile->lacks_subtotals || !profile_has_ranks(profile))
        return;
    spreader_init(&table->spreader, profile);
    spreader_measure(&table->spreader, profile);
    add_rows(table, profile);
    array_sort(&table->rows, compare_rows);
    if (table->rows.count > 0)
        weigh_rows(table);
    table->jobs = count_jobs(profile);
}

void rank_table_free(struct rank_table *table)
{
    array_free(&table->rows);
    spreader_free(&table->spreader);
}
