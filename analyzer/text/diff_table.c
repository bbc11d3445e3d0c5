// The table of a comparison's text report.
#include "analyzer/encode/layout.h"
#include "analyzer/export/diff_format.h"
#include "analyzer/text/table.h"

enum { DEFAULT_LIMIT = 20 };

struct listing {
    const struct comparison *comparison;
    const struct export_options *options;
    struct table table;
    int64_t shown, hidden, hidden_changes;
    bool has_noise;
};

static void add_cell(struct listing *listing, struct readable text, bool is_noise)
{
    listing->has_noise |= is_noise;
    table_add_cell(&listing->table,
                   arena_format(&listing->table.arena, "%s%s", is_noise ? "~" : "", text.text));
}

static void add_delta(struct listing *listing, uint32_t metric, const struct change *change)
{
    add_cell(listing, readable_delta(listing->comparison, metric, change_delta(change)),
             change->verdict == VERDICT_NOISE);
}

static struct table_row row_for(struct listing *listing, const struct function *function,
                                struct source source)
{
    struct table_row row = {.name = listing->options->full_names ? function->signature
                                                                 : function->name};

    if (source.file)
        row.note =
            arena_format(&listing->table.arena, "%s:%u", file_name_of(source.file), source.line);
    return row;
}

static void add_caller(struct listing *listing, const struct compared_function *function)
{
    const struct function *caller = calling_cause(listing->comparison, function);

    if (!caller)
        return;

    struct table_row row =
        row_for(listing, caller, listing->comparison->stacks.items[function->cause].site);

    row.prefix = "  from ";
    row.name_style = STYLE_FAINT;
    table_add_row(&listing->table, row);
    for (size_t column = 0; column < listing->table.column_count; column++)
        table_add_cell(&listing->table, "");
}

static void add_function(struct listing *listing, const struct compared_function *function)
{
    uint32_t metric = listing->comparison->metric;
    double own = (double)amount_round(function->own);
    bool is_cause = function_is_cause(function);
    struct table_row row = row_for(listing, function->function, function->function->source);
    struct readable ratio = !function->sides[SIDE_OLD]   ? (struct readable){"new"}
                            : !function->sides[SIDE_NEW] ? (struct readable){"vanished"}
                                                         : readable_ratio(&function->total);

    if (is_cause)
        row.figure_style = own > 0 ? STYLE_RED : STYLE_GREEN;
    table_add_row(&listing->table, row);
    add_cell(listing, readable_delta(listing->comparison, metric, own), !is_cause && own != 0);
    add_delta(listing, metric, &function->self);
    add_delta(listing, metric, &function->total);
    add_cell(listing, ratio,
             function->total.verdict == VERDICT_NOISE && function->sides[SIDE_OLD] &&
                 function->sides[SIDE_NEW]);
    add_delta(listing, METRIC_CALLS, &function->calls);
    add_caller(listing, function);
}

// Unless a limit was asked for, only what changed is listed.
static void add_functions(struct listing *listing)
{
    size_t limit = listing->options->limit;

    array_each(index, &listing->comparison->ranking) {
        const struct compared_function *function = &listing->comparison->functions.items[*index];
        bool has_changed = function_verdict(function) >= VERDICT_UNKNOWN;

        if (!is_large_enough(listing->comparison, function, listing->options))
            continue;
        if (limit ? (size_t)listing->shown < limit
                  : has_changed && listing->shown < DEFAULT_LIMIT) {
            add_function(listing, function);
            listing->shown++;
        } else {
            listing->hidden++;
            listing->hidden_changes += has_changed;
        }
    }
}

static void write_footer(struct writer *out, const struct listing *listing)
{
    int width = listing->options->width;

    write_character(out, '\n');
    write_paragraph(out, "Cause: ",
                    "the part of the change that starts in the function's own code, or in calls to "
                    "it that were added or removed; most of those are from the line below it.",
                    width);
    if (listing->has_noise)
        write_paragraph(out, "~ ", "Within the noise.", width);
    if (listing->hidden > 0) {
        char *text = memory_format("%s more %s, of which %s changed; --limit 0 shows all.",
                                   readable_count(listing->hidden).text,
                                   plural(listing->hidden, "function", "functions"),
                                   readable_count(listing->hidden_changes).text);

        write_paragraph(out, "", text, width);
        free(text);
    }
}

void write_diff_table(struct writer *out, const struct comparison *comparison,
                      const struct export_options *options)
{
    const struct table_column columns[] = {{"Cause", 0},
                                           {comparison->metric == METRIC_CALLS ? NULL : "Self", 4},
                                           {"Total", 1},
                                           {"%", 3},
                                           {"Calls", 2}};
    struct listing listing = {comparison, options,
                              .table = table_of(columns, "Function", "Source")};

    add_functions(&listing);
    if (listing.shown == 0) {
        write_paragraph(out, "", "No significant change in any function; --limit 0 shows them all.",
                        options->width);
        return;
    }
    table_finish(&listing.table, out,
                 (struct table_look){options->width, options->colour, options->full_names});
    write_footer(out, &listing);
}
