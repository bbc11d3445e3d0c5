// One row for each function of a comparison. New columns go at the end.
#include "analyzer/encode/escape.h"
#include "analyzer/export/diff_format.h"

static void write_change(struct writer *out, const struct change *change)
{
    write_format(out, ",%.15g,%.15g,%.15g,%s", change->values[SIDE_OLD], change->values[SIDE_NEW],
                 change_delta(change), verdict_names[change->verdict]);
}

static void write_row(struct writer *out, const struct compared_function *row)
{
    const struct function *function = row->function;
    const char *texts[] = {function->name, function->signature, row->module, function->source.file};

    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        write_csv_field(out, texts[index] ? texts[index] : "");
        write_character(out, ',');
    }
    write_format(out, "%u,%s,", function->source.line, presence_of(row));
    write_integer(out, amount_round(row->own));
    write_change(out, &row->self);
    write_change(out, &row->total);
    write_change(out, &row->calls);
    write_character(out, '\n');
}

void export_diff_csv(struct writer *out, const struct comparison *comparison,
                     const struct export_options *options)
{
    size_t room = options->limit ? options->limit : SIZE_MAX;

    write_string(out, "name,signature,module,file,line,presence,cause,"
                      "self_old,self_new,self_change,self_verdict,"
                      "total_old,total_new,total_change,total_verdict,"
                      "calls_old,calls_new,calls_change,calls_verdict\n");
    array_each(index, &comparison->ranking) {
        const struct compared_function *row = &comparison->functions.items[*index];

        if (room > 0 && is_large_enough(comparison, row, options)) {
            write_row(out, row);
            room--;
        }
    }
}
