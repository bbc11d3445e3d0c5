// The program's own marks and counters, for each process that has any.
#include "analyzer/text/view.h"

enum { USUAL_ROWS = 40 };

struct gauge_row {
    struct figures figures;
    const struct gauge *gauge;
};

static void add_gauge(struct report *report, struct table *table, const struct gauge *gauge)
{
    const struct process *process = &report->profile->processes.items[gauge->process];

    table_add_row(table, (struct table_row){.name = gauge->name,
                                            .note = report->profile->processes.count > 1
                                                        ? report_process(report, process)
                                                        : NULL});
    table_add_cell(table, readable_count(gauge->count).text);
    table_add_cell(table, readable_count(gauge->last).text);
    table_add_cell(table, readable_count(gauge->min).text);
    table_add_cell(table, readable_count(gauge->max).text);
}

static void write_gauges(struct report *report, bool of_counters)
{
    const struct profile *profile = report->profile;
    bool has_extremes = of_counters && !profile->lacks_extremes;
    const struct table_column columns[] = {{of_counters ? "Updates" : "Count", of_counters ? 3 : 0},
                                           {of_counters ? "Last" : NULL, 0},
                                           {has_extremes ? "Min" : NULL, 2},
                                           {has_extremes ? "Max" : NULL, 1}};
    struct table table = table_of(columns, of_counters ? "Counter" : "Mark",
                                  profile->processes.count > 1 ? "Pid" : NULL);
    ARRAY(struct gauge_row) rows = {0};

    array_each(gauge, &profile->gauges) {
        struct figures figures = {gauge->name, gauge->count, gauge->count, gauge->count,
                                  .index = rows.count};

        if (gauge->is_counter == of_counters)
            array_append(&rows, (struct gauge_row){figures, gauge});
    }
    figures_sort(rows.items, rows.count, sizeof *rows.items, report->options->sort, SORT_NAME);

    size_t shown = report_limit(report, USUAL_ROWS, rows.count);

    table.has_plain_names = true;
    for (size_t index = 0; index < shown; index++)
        add_gauge(report, &table, rows.items[index].gauge);
    report_note_more(report, rows.count, shown, NULL);
    if (shown > 0)
        report_write_table(report, &table);
    array_free(&rows);
}

void view_marks(struct report *report)
{
    write_gauges(report, false);
    write_gauges(report, true);
    if (report->profile->gauges.count > 0)
        return;
    report_remark(report, "The program set no mark and no counter: see cprof.h.");
}
