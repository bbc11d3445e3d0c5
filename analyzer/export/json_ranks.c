// The JSON report's key "ranks".
#include "analyzer/export/json_parts.h"
#include "analyzer/model/labels.h"
#include "analyzer/views/ranks.h"

static void write_balance(struct json *json, const char *key, struct balance balance)
{
    json_open(json, key, '{');
    json_integer(json, "min", balance.min);
    json_integer(json, "mean", balance.mean);
    json_integer(json, "max", balance.max);
    json_number(json, "imbalance", balance.imbalance);
    json_optional(json, "max_rank", balance.max_rank >= 0, balance.max_rank);
    json_close(json, '}');
}

static void write_rows(struct json *json, const struct profile *profile,
                       const struct rank_table *ranks)
{
    json_open(json, "each", '[');
    array_each(row, &ranks->rows) {
        json_open(json, NULL, '{');
        json_integer(json, "rank", row->first->rank);
        json_integer(json, "process", row->first - profile->processes.items);
        json_integer(json, "total", row->total);
        json_integer(json, "in_mpi", row->in_mpi);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_functions(struct json *json, const struct profile *profile,
                            const struct function_table *functions, const struct rank_table *ranks)
{
    json_open(json, "functions", '[');
    for (size_t id = 0; id < functions->count; id++) {
        const struct function_row *row = &functions->rows[id];
        uint32_t function = row->function - profile->functions.items;

        json_open(json, NULL, '{');
        json_integer(json, "id", id);
        json_string(json, "name", row->function->name);
        json_string(json, "label", function_short_label(row->function));
        write_balance(json, "self", function_balance(ranks, function, false));
        write_balance(json, "total", function_balance(ranks, function, true));
        json_boolean(json, "total_is_lower_bound",
                     row_total_bound(row, ranks->metric) != BOUND_NONE || row->has_time_off_path);
        json_boolean(json, "waits_in_mpi", row->function->waits_in_mpi);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void json_ranks(struct json *json, const struct profile *profile,
                const struct function_table *functions, uint32_t metric)
{
    struct rank_table ranks;

    rank_table_build(&ranks, profile, metric);
    if (ranks.rows.count == 0) {
        json_string(json, "ranks", NULL);
    } else {
        json_open(json, "ranks", '{');
        json_string(json, "metric", metric_at(profile, metric)->name);
        json_integer(json, "count", ranks.rows.count);
        json_integer(json, "jobs", ranks.jobs);
        json_optional(json, "slowest", ranks.work.max_rank >= 0, ranks.work.max_rank);
        json_boolean(json, "slowest_stands_out", ranks.has_straggler);
        write_balance(json, "outside_mpi", ranks.work);
        write_rows(json, profile, &ranks);
        write_functions(json, profile, functions, &ranks);
        json_close(json, '}');
    }
    rank_table_free(&ranks);
}
