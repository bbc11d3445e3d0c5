// One row for each function of a comparison. New columns go at the end.
#include "analyzer/encode/escape.h"
#include "analyzer/export/diff_format.h"
#include "analyzer/model/labels.h"

static void write_change(struct writer *out, const struct change *change)
{
    write_format(out, ",%.15g,%.15g,%.15g,%s", change->values[SIDE_OLD], change->values[SIDE_NEW],
                 change_delta(change), verdict_names[change->verdict]);
}

static void write_origin(struct writer *out, const struct function *function,
                         struct compared_line line)
{
    if (!function) {
        write_string(out, ",,,");
        return;
    }
    write_csv_field(out, function->name);
    write_character(out, ',');
    write_csv_field(out, line.source.file ? line.source.file : "");
    write_format(out, ",%u,%s", line.source.line, side_names[line.side]);
}

static void write_row(struct writer *out, const struct comparison *comparison,
                      const struct compared_function *row)
{
    const struct function *function = row->function;
    const char *texts[] = {function->name, function->signature, row->module, function->source.file};

    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        write_csv_field(out, texts[index] ? texts[index] : "");
        write_character(out, ',');
    }
    write_format(out, "%u,%s,", function->source.line, presence_names[row->presence]);
    write_integer(out, amount_round(row->own));
    write_change(out, &row->self);
    write_change(out, &row->total);
    write_change(out, &row->calls);
    write_format(out, ",%d,%s,", function_has_calls(row), verdict_names[row->own_verdict]);
    write_origin(out, origin_function(comparison, row), row->origin.line);
    write_character(out, ',');
    write_csv_field(out, function_short_label(function));
    write_character(out, '\n');
}

void export_diff_csv(struct writer *out, const struct comparison *comparison,
                     const struct export_options *options)
{
    size_t room = options->limit ? options->limit : SIZE_MAX;

    write_string(out, "name,signature,module,file,line,presence,cause,"
                      "self_old,self_new,self_change,self_verdict,"
                      "total_old,total_new,total_change,total_verdict,"
                      "calls_old,calls_new,calls_change,calls_verdict,"
                      "counted,cause_verdict,cause_function,cause_file,cause_line,cause_side,"
                      "label\n");
    array_each(index, &comparison->ranking) {
        const struct compared_function *row = &comparison->functions.items[*index];

        if (room > 0 && is_large_enough(comparison, row, options)) {
            write_row(out, comparison, row);
            room--;
        }
    }
}
