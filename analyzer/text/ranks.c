// The ranks of a parallel job: the header's line on them, and their view.
#include "analyzer/text/view.h"

enum { USUAL_FUNCTIONS = 20, USUAL_RANKS = 8 };

static const char *imbalance_text(struct report *report, struct balance balance)
{
    return report_format(report, "%.1f%%", 100 * balance.imbalance);
}

static const char *verdict(struct report *report, const struct rank_table *ranks)
{
    const struct process *first = ranks->rows.items[0].first;

    if (!ranks->has_straggler)
        return ranks->has_mpi ? "none stands out in its time outside MPI" : "none stands out";
    return report_format(report, "%s is rank %d on %s, with %s%s: %s above the mean",
                         metric_holds_cpu(report->metric) ? "the slowest" : "the highest",
                         first->rank, first->host, report_value(report, NULL, ranks->work.max).text,
                         ranks->has_mpi ? " outside MPI" : "", imbalance_text(report, ranks->work));
}

// CPU time does not show a rank that holds the others up by its own waiting, as for a disk.
static const char *verdict_with_waiting(struct report *report)
{
    const char *text = "";
    struct rank_table ranks;

    if (report->metric != METRIC_CPU || !report_has_waiting(report))
        return text;
    rank_table_build(&ranks, report->profile, METRIC_TIME);
    if (ranks.has_straggler && !(report->ranks.has_straggler &&
                                 ranks.rows.items[0].first == report->ranks.rows.items[0].first))
        text = report_format(report, ". With waiting, %s", verdict(report, &ranks));
    rank_table_free(&ranks);
    return text;
}

void report_write_ranks(struct report *report)
{
    const struct rank_table *ranks = &report->ranks;

    if (ranks->rows.count < 2)
        return;
    report_paragraph(report, "Ranks     ", "%s%s; %s%s", readable_count(ranks->rows.count).text,
                     ranks->jobs > 1
                         ? report_format(report, " in %s jobs", readable_count(ranks->jobs).text)
                         : "",
                     verdict(report, ranks), verdict_with_waiting(report));
}

static void add_function(struct report *report, struct table *table, const struct function_row *row,
                         bool of_totals)
{
    struct balance balance = function_balance(
        &report->ranks, row->function - report->profile->functions.items, of_totals);
    const int64_t values[] = {balance.min, balance.mean, balance.max};
    struct function_row one = *row;

    one.lacks_paths |= row->has_time_off_path;
    table_add_row(table, report_row(report, row->function, row->self[report->metric]));
    for (size_t index = 0; index < COUNT_OF(values); index++) {
        one.total[report->metric] = values[index];
        table_add_cell(table, of_totals ? report_total(report, &one).text
                                        : report_value(report, row->function, values[index]).text);
    }
    table_add_cell(table, balance.max_rank < 0 ? "" : imbalance_text(report, balance));
    table_add_cell(table,
                   balance.min == balance.max ? "" : report_format(report, "%d", balance.max_rank));
    table_add_cell(table, row->function->waits_in_mpi ? "yes" : "");
}

static void write_functions(struct report *report)
{
    bool of_totals = report->options->sort == SORT_TOTAL && report->ranks.has_totals;
    const struct table_column columns[] = {
        {"Min", 2},      {of_totals ? "Mean total" : "Mean self", 0}, {"Max", 0}, {"Imbalance", 1},
        {"Max rank", 0}, {report->ranks.has_mpi ? "MPI" : NULL, 3},
    };
    struct table table = table_of(columns, "Function", "Source");
    struct selection selection = select_functions(report, USUAL_FUNCTIONS, false);

    array_each(index, &selection.rows)
        add_function(report, &table, &report->functions.rows[*index], of_totals);
    report_write_table(report, &table);
    array_free(&selection.rows);
}

static void write_ranks(struct report *report)
{
    const struct rank_table *ranks = &report->ranks;
    const struct table_column columns[] = {
        {ranks->has_mpi ? "Outside MPI" : NULL, 0},
        {ranks->has_mpi ? "In MPI" : NULL, 1},
        {"Total", 0},
        {"Wall", 2},
    };
    struct table table = table_of(columns, "Rank", "Host");
    size_t limit = report_limit(report, USUAL_RANKS, ranks->rows.count);

    table.has_plain_names = true;
    for (const struct rank_row *row = ranks->rows.items; row < ranks->rows.items + limit; row++) {
        table_add_row(&table,
                      (struct table_row){.name = report_format(report, "%d", row->first->rank),
                                         .note = row->first->host});
        table_add_cell(&table, report_value(report, NULL, rank_work(row)).text);
        table_add_cell(&table, report_value(report, NULL, row->in_mpi).text);
        table_add_cell(&table, report_value(report, NULL, row->total).text);
        table_add_cell(&table, readable_duration(row->first->wall_ns).text);
    }
    if (limit < ranks->rows.count)
        report_note(report, "%s more, down to %s; --limit 0 shows all.",
                    readable_count(ranks->rows.count - limit).text,
                    report_value(report, NULL, ranks->work.min).text);
    if (ranks->has_mpi && profile_has_timing(report->profile, TIMING_CYCLES))
        report_note(
            report,
            "In MPI is all the self time of the functions that can wait in MPI, "
            "their own work included. Light mode and CPROF_TIME=samples tell the two apart.");
    report_write_table(report, &table);
}

void view_ranks(struct report *report)
{
    write_functions(report);
    write_ranks(report);
}
