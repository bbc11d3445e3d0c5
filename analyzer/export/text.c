// The default report: a short header, then the functions with the most self time.
#include "analyzer/base/amount.h"
#include "analyzer/export/format.h"
#include "analyzer/export/layout.h"
#include "analyzer/views/functions.h"
#include "analyzer/views/summary.h"

#include <string.h>

enum { DEFAULT_LIMIT = 20, GAP = 2, LEAST_NAME_WIDTH = 16, LEAST_SOURCE_WIDTH = 10 };

enum column { SELF, SHARE, TOTAL, CALLS, MEAN, MAX, NUMBER_COLUMNS };

static const char *const headings[NUMBER_COLUMNS] = {"Self", "%", "Total", "Calls", "Mean", "Max"};

// The columns that a narrow terminal goes without, first to last.
static const enum column dispensable[] = {MAX, MEAN, TOTAL, CALLS};

struct line {
    struct readable numbers[NUMBER_COLUMNS];
    const char *name, *source;
};

// A column of width 0 is left out.
struct widths {
    int numbers[NUMBER_COLUMNS];
    int name, source;
};

struct report {
    struct writer *out;
    const struct profile *profile;
    int width;
    struct summary summary;
    struct function_table table;
    ARRAY(struct line) lines; // the first holds the headings
    struct arena arena;
};

#define paragraph(report, label, ...)                                                              \
    write_paragraph((report)->out, label, arena_format(&(report)->arena, __VA_ARGS__),             \
                    (report)->width)

static void write_header(struct report *report)
{
    static const char command_label[] = "Command   ";
    const struct summary *summary = &report->summary;
    int64_t threads = report->profile->threads.count, processes = report->profile->processes.count;
    int64_t functions = 0;

    array_each(function, &report->profile->functions)
        functions += !function->is_marker;

    write_string(report->out, command_label);
    write_fitted(report->out, summary->command, report->width - (int)strlen(command_label),
                 KEEP_START);
    write_character(report->out, '\n');
    paragraph(report, "Time      ", "%s wall, %s CPU; %s in the functions below (clock: %s)",
              readable_duration(summary->wall_ns).text, readable_duration(summary->cpu_ns).text,
              readable_duration(summary->total_ns).text, summary->clock);
    paragraph(report, "Threads   ", "%s in %s %s", readable_count(threads).text,
              readable_count(processes).text, plural(processes, "process", "processes"));
    paragraph(report, "Calls     ", "%s to %s %s", readable_count(summary->calls).text,
              readable_count(functions).text, plural(functions, "function", "functions"));
    paragraph(report, "Overhead  ", "%s removed, %s a call",
              readable_duration(summary->overhead_ns).text,
              readable_duration(summary->overhead_ns / amount_max(summary->calls, 1)).text);
    write_warnings(report->out, report->profile, "Warning   ", report->width);
}

static struct readable marked(bool is_marked, char mark, struct readable number)
{
    if (is_marked) {
        memmove(number.text + 1, number.text, sizeof number.text - 1);
        number.text[0] = mark;
    }
    return number;
}

static const char *source_of(struct report *report, const struct function *function)
{
    if (function->source.file)
        return arena_format(&report->arena, "%s:%u", file_name_of(function->source.file),
                            function->source.line);
    return function->module == NONE ? "" : report->profile->modules.items[function->module].name;
}

static void add_lines(struct report *report, size_t count)
{
    struct line heading = {.name = "Function", .source = "Source"};

    for (int column = 0; column < NUMBER_COLUMNS; column++)
        memcpy(heading.numbers[column].text, headings[column], strlen(headings[column]));
    array_append(&report->lines, heading);

    for (const struct function_row *row = report->table.rows; count-- > 0; row++) {
        struct line line = {
            .numbers[SELF] =
                marked(row_is_doubtful(row), '~', readable_duration(row->self[METRIC_TIME])),
            .numbers[SHARE] = readable_share(row->self[METRIC_TIME], report->summary.total_ns),
            .numbers[TOTAL] =
                marked(row->total_is_lower_bound, '>', readable_duration(row->total[METRIC_TIME])),
            .numbers[CALLS] = readable_count(row->calls),
            .numbers[MEAN] = readable_duration(row->mean_ns),
            .numbers[MAX] = readable_duration(row->max_ns),
            .name = row->function->name,
            .source = source_of(report, row->function),
        };

        array_append(&report->lines, line);
    }
}

static void widen(int *width, int wanted)
{
    *width = wanted > *width ? wanted : *width;
}

static struct widths choose_widths(const struct report *report)
{
    struct widths widths = {0};
    int room = report->width;

    array_each(line, &report->lines) {
        for (int column = 0; column < NUMBER_COLUMNS; column++)
            widen(&widths.numbers[column], (int)strlen(line->numbers[column].text));
        widen(&widths.name, layout_width(line->name));
        widen(&widths.source, layout_width(line->source));
    }
    for (int column = 0; column < NUMBER_COLUMNS; column++)
        room -= widths.numbers[column] + GAP;

    int least_name = (int)amount_min(widths.name, LEAST_NAME_WIDTH);

    for (size_t index = 0; index < COUNT_OF(dispensable) && room < least_name; index++) {
        room += widths.numbers[dispensable[index]] + GAP;
        widths.numbers[dispensable[index]] = 0;
    }
    // The source gets what the names leave, and at least two fifths if it has use for that.
    int source_room =
        (int)amount_max(room - GAP - widths.name, amount_max(room * 2 / 5, LEAST_SOURCE_WIDTH));

    widths.source = (int)amount_min(widths.source, source_room);
    if (room - GAP - widths.source < least_name)
        widths.source = 0;
    widths.name = (int)amount_min(widths.name, room - (widths.source ? GAP + widths.source : 0));
    return widths;
}

static void write_table(struct report *report)
{
    struct widths widths = choose_widths(report);

    array_each(line, &report->lines) {
        for (int column = 0; column < NUMBER_COLUMNS; column++) {
            if (widths.numbers[column])
                write_format(report->out, "%*s%*s", widths.numbers[column],
                             line->numbers[column].text, GAP, "");
        }

        int used = write_fitted_name(report->out, line->name, widths.name);

        if (widths.source && *line->source) {
            write_spaces(report->out, widths.name - used + GAP);
            write_fitted(report->out, line->source, widths.source, KEEP_END);
        }
        write_character(report->out, '\n');
    }
}

static void write_footer(struct report *report, size_t shown)
{
    const struct function_table *table = &report->table;
    int64_t hidden = table->count - shown, hidden_ns = 0;
    bool has_doubt = false, has_lower_bound = false;

    for (size_t index = 0; index < shown; index++) {
        has_doubt |= row_is_doubtful(&table->rows[index]);
        has_lower_bound |= table->rows[index].total_is_lower_bound;
    }
    for (size_t index = shown; index < table->count; index++)
        amount_add(&hidden_ns, table->rows[index].self[METRIC_TIME]);

    if (hidden || has_doubt || has_lower_bound)
        write_character(report->out, '\n');
    if (hidden)
        paragraph(report, "", "%s more %s %s (%s); --limit 0 shows all.",
                  readable_count(hidden).text, plural(hidden, "function has", "functions have"),
                  readable_duration(hidden_ns).text,
                  readable_share(hidden_ns, report->summary.total_ns).text);
    if (has_doubt)
        paragraph(report, "~ ",
                  "Within the doubt of the overhead removed: the function, or those it calls, are "
                  "too short to time. Exclude tiny functions with "
                  "__attribute__((no_instrument_function)) or gcc's "
                  "-finstrument-functions-exclude-function-list and -exclude-file-list.");
    if (has_lower_bound)
        paragraph(report, "> ",
                  "A lower bound: some of the paths below the function were not kept.");
}

void export_text(struct writer *out, const struct profile *profile,
                 const struct export_options *options)
{
    struct report report = {
        .out = out, .profile = profile, .width = options->width, .summary = summarize(profile)};
    size_t shown = options->limit ? options->limit : DEFAULT_LIMIT;

    function_table_build(&report.table, profile);
    shown = shown < report.table.count ? shown : report.table.count;
    add_lines(&report, shown);

    write_header(&report);
    write_character(out, '\n');
    write_table(&report);
    write_footer(&report, shown);

    function_table_free(&report.table);
    array_free(&report.lines);
    arena_free(&report.arena);
}
