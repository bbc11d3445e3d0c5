#include "analyzer/text/screen.h"

#include "analyzer/encode/escape.h"

#include <string.h>

// Which table gives up rows next, and down to how many.
static const struct {
    enum overview_table table;
    size_t rows;
} cuts[] = {
    {OVERVIEW_CROSSINGS, 3}, {OVERVIEW_WAITS, 5},     {OVERVIEW_LINES, 5}, {OVERVIEW_FUNCTIONS, 15},
    {OVERVIEW_WAITS, 3},     {OVERVIEW_CROSSINGS, 0}, {OVERVIEW_LINES, 3}, {OVERVIEW_FUNCTIONS, 8},
    {OVERVIEW_WAITS, 1},     {OVERVIEW_LINES, 0},     {OVERVIEW_WAITS, 0}, {OVERVIEW_FUNCTIONS, 5},
};

enum { LINES_ABOVE_ROWS = 2 }; // an empty one, and the headings

// Only the next command can be wider than the screen, and the terminal then breaks it. Colours
// make other lines seem so.
static int64_t count_lines(const char *text, int width)
{
    int64_t count = 0;

    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        count += end[1] == '\0' ? 1 + (visible_width(text, end - text) - 1) / width : 1;
    return count;
}

// Returns how many lines too long it is.
static int64_t try_layout(struct report *report, void (*write)(struct report *report))
{
    writer_cut(report->out, 0);
    memset(report->used_marks, 0, sizeof report->used_marks);
    memset(report->used_markers, 0, sizeof report->used_markers);
    write(report);
    return count_lines(writer_text(report->out), report->options->screen.width) -
           report->options->screen.height;
}

// Returns whether any table had rows to give up.
static bool cut_rows(struct report *report, int64_t excess)
{
    bool has_cut = false;

    for (size_t index = 0; index < COUNT_OF(cuts) && excess > 0; index++) {
        struct overview_rows *rows = &report->overview[cuts[index].table];

        if (rows->shown <= cuts[index].rows)
            continue;

        int64_t height = cuts[index].table == OVERVIEW_CROSSINGS ? 2 : 1; // with its caller's row
        int64_t count =
            amount_min((excess + height - 1) / height, (int64_t)(rows->shown - cuts[index].rows));

        rows->most = rows->shown -= count;
        excess -= count * height + (rows->shown == 0 ? LINES_ABOVE_ROWS : 0);
        has_cut = true;
    }
    return has_cut;
}

// A table that goes may leave more room than was needed. The functions get it, unless a new row
// brings a new legend that is too much.
static void use_spare_lines(struct report *report, void (*write)(struct report *report),
                            int64_t spare, size_t usual)
{
    size_t *most = &report->overview[OVERVIEW_FUNCTIONS].most, fitting = *most;

    *most = amount_min((int64_t)fitting + spare, (int64_t)usual);
    while (try_layout(report, write) > 0 && *most > fitting)
        --*most;
}

void write_for_screen(struct report *report, void (*write)(struct report *report))
{
    const struct export_options *given = report->options;
    struct export_options widened = *given;
    struct writer *out = report->out, text = {0};
    size_t usual = report->overview[OVERVIEW_FUNCTIONS].most;

    report->out = &text;
    if (try_layout(report, write) > 0) {
        int64_t excess;

        widened.width = given->screen.width;
        report->options = &widened;
        report->is_brief = true;
        while ((excess = try_layout(report, write)) > 0 && cut_rows(report, excess))
            continue;
        report->is_cramped = excess > 0;
        if (report->is_cramped)
            excess = try_layout(report, write);
        if (excess < 0 && report->overview[OVERVIEW_FUNCTIONS].most < usual)
            use_spare_lines(report, write, -excess, usual);
    }
    write_string(out, writer_text(&text));
    writer_finish(&text);
    report->options = given;
    report->out = out;
}
