#include "analyzer/export/diff_format.h"

const struct diff_format diff_formats[] = {
    {"text", ".txt", "what changed, the likeliest cause first", export_diff_text, FORMAT_LIMIT,
     .shows_warnings = true, .keeps_arguments = true},
    {"json", ".json", "all functions, with verdicts", export_diff_json, FORMAT_LIMIT,
     .keeps_arguments = true},
    {"csv", ".csv", "one row for each function", export_diff_csv, .options = FORMAT_LIMIT},
    {"flamegraph", ".svg", "a differential flame graph", export_diff_flamegraph, .options = 0},
    {"html", ".html", "flame graphs, functions, callers and source in one page", export_diff_html,
     .options = FORMAT_SOURCE},
};

const size_t diff_format_count = COUNT_OF(diff_formats);

const char *presence_of(const struct compared_function *row)
{
    return !row->sides[SIDE_OLD] ? "new" : !row->sides[SIDE_NEW] ? "vanished" : "both";
}

const struct function *calling_cause(const struct comparison *comparison,
                                     const struct compared_function *row)
{
    const struct compared_stack *stacks = comparison->stacks.items;
    uint32_t caller = row->cause == NONE ? NONE : stacks[stacks[row->cause].parent].function;

    return caller == NONE ? NULL : comparison->functions.items[caller].function;
}

bool is_large_enough(const struct comparison *comparison, const struct compared_function *row,
                     const struct export_options *options)
{
    const double *whole = comparison->stacks.items[0].total.values;

    return row->total.values[SIDE_OLD] >= options->least_share * whole[SIDE_OLD] ||
           row->total.values[SIDE_NEW] >= options->least_share * whole[SIDE_NEW];
}

void write_diff_warnings(struct writer *writer, const struct comparison *comparison,
                         const char *label, int width)
{
    struct profile holder = {
        .warnings = {.items = comparison->warnings.items, .count = comparison->warnings.count}};

    write_warnings(writer, &holder, label, width);
}
