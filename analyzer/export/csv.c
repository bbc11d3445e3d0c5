// One row for each function. Columns are named as the JSON keys, and new ones go at the end.
#include "analyzer/encode/escape.h"
#include "analyzer/export/format.h"
#include "analyzer/model/labels.h"
#include "analyzer/views/functions.h"

enum { UNKNOWN = -1 };

static void write_number(struct writer *out, int64_t number)
{
    write_character(out, ',');
    if (number != UNKNOWN)
        write_integer(out, number);
}

static void write_metric(struct writer *out, const struct function_row *row, uint32_t metric,
                         bool is_measured)
{
    write_number(out, is_measured ? row->self[metric] : UNKNOWN);
    write_number(out, is_measured ? row->total[metric] : UNKNOWN);
}

static void write_row(struct writer *out, const struct profile *profile,
                      const struct metric_list *probed, const struct function_row *row)
{
    const struct function *function = row->function;
    const char *texts[] = {
        function->name,
        function->symbol,
        function->module == NONE ? "" : profile->modules.items[function->module].name,
        function->source.file ? function->source.file : "",
    };
    int64_t numbers[] = {function->source.line,
                         row->calls,
                         row->self[METRIC_TIME],
                         row->total[METRIC_TIME],
                         profile->lacks_extremes ? UNKNOWN : row->min_ns,
                         row->mean_ns,
                         profile->lacks_extremes ? UNKNOWN : row->max_ns,
                         row->doubt_ns,
                         row->total_is_lower_bound,
                         row->self[METRIC_EVENTS],
                         row->total[METRIC_EVENTS],
                         !function->is_uncounted,
                         function->is_throttled};

    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        write_string(out, index > 0 ? "," : "");
        write_csv_field(out, texts[index]);
    }
    for (size_t index = 0; index < COUNT_OF(numbers); index++)
        write_number(out, numbers[index]);
    array_each(metric, probed)
        write_metric(out, row, *metric, true);
}

void export_csv(struct writer *out, const struct profile *profile,
                const struct export_options *options)
{
    size_t limit = options->limit ? options->limit : SIZE_MAX;
    struct metric_list probed = profile_probed_metrics(profile);
    bool has_cpu = profile_has_metric(profile, METRIC_CPU);
    bool has_wait = profile_has_metric(profile, METRIC_WAIT);
    struct function_table table = function_table_of(profile);

    function_table_sort(&table, profile, options->metric, options->sort);
    write_string(out, "name,symbol,module,file,line,calls,self_ns,total_ns,min_ns,mean_ns,max_ns,"
                      "doubt_ns,total_is_lower_bound,self_events,total_events,counted,throttled");
    array_each(metric, &probed) {
        const char *name = metric_at(profile, *metric)->name;

        write_format(out, ",%s,total_%s", name, name);
    }
    write_string(out, ",self_cpu_ns,total_cpu_ns,self_wait_ns,total_wait_ns,jumps_out,label\n");
    for (size_t index = 0; index < table.count && index < limit; index++) {
        const struct function_row *row = &table.rows[index];

        write_row(out, profile, &probed, row);
        write_metric(out, row, METRIC_CPU, has_cpu);
        write_metric(out, row, METRIC_WAIT, has_wait);
        write_number(out, row->function->jumps_out);
        write_character(out, ',');
        write_csv_field(out, function_short_label(row->function));
        write_character(out, '\n');
    }
    function_table_free(&table);
}
