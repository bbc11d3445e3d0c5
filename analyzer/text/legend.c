// What the marks under a report mean. Each has a sentence, and a few words for a brief report.
#include "analyzer/text/report.h"

#include <string.h>

#define GAP "   "

struct legend {
    const char *mark, *usual, *brief;
};

static struct legend legend_of_doubt(const struct report *report)
{
    if (profile_has_timing(report->profile, TIMING_CYCLES))
        return (struct legend){
            "~",
            "Within the doubt of the overhead removed: the function, or its callees, are too short "
            "to time.",
            "within the doubt of the overhead removed"};
    if (report->is_light && !summarize_sampling(report->profile, METRIC_TIME).by_perf)
        return (struct legend){"~",
                               "Too few samples to trust: run for longer. A CPU timer is no faster "
                               "than the kernel's tick.",
                               "too few samples to trust"};
    return (struct legend){"~", "Too few samples to trust: run for longer, or raise CPROF_HZ.",
                           "too few samples to trust"};
}

static struct legend legend_of(const struct report *report, enum mark mark)
{
    bool lacks_calls = report->profile->lacks_some_calls;

    switch (mark) {
    case MARK_DOUBT:
        return legend_of_doubt(report);
    case MARK_PARTIAL:
        if (report->is_light)
            return (struct legend){
                ">", "A lower bound: the function may have been on stacks that were cut.",
                "at least: some stacks were cut"};
        return (struct legend){">",
                               "A lower bound: some of the paths below the function were not kept.",
                               "at least: some paths were not kept"};
    case MARK_THROTTLED:
        return (struct legend){">",
                               "A lower bound: the function was throttled, and its later calls "
                               "were not recorded. Their time is in its callers' self time.",
                               "at least: throttled"};
    case MARK_JUMPS:
        return (struct legend){">",
                               "A lower bound: a call's duration ends at a tail call. To time it "
                               "whole, build with -fno-optimize-sibling-calls.",
                               "at least: a duration ends at a tail call"};
    case MARK_JUMPS_OUT:
        return (struct legend){">", JUMPS_OUT_LEGEND,
                               "at least: tail calls; try -fno-optimize-sibling-calls"};
    case MARK_INLINED:
        return (struct legend){">", INLINED_LEGEND, "at least: inlined, so not timed itself"};
    case MARK_PARTIAL_CALLS:
        return (struct legend){">", partial_calls_legend(report->profile),
                               lacks_calls
                                   ? "at least: no hooks, or calls unknown after the filters"
                                   : "at least: no hooks, so some calls are uncounted"};
    default:
        if (lacks_calls)
            return (struct legend){
                "-",
                "Not known: the function has no hooks, or only some of its calls may be on the "
                "stacks that the filters keep. Light mode counts pairs, not stacks.",
                "not known: no hooks, or after the filters"};
        return (struct legend){
            "-", "Not counted: the function has no hooks, and only samples or probes found it.",
            "not counted: no hooks"};
    }
}

// Brief ones share `line`, which is written when it is full.
static void write_legend(struct report *report, struct writer *line, struct legend legend)
{
    if (!report->is_brief) {
        write_paragraph(report->out, report_format(report, "%s ", legend.mark), legend.usual,
                        report->options->width);
        return;
    }

    const char *text = report_format(report, "%s %s", legend.mark, legend.brief);

    if (line->bytes.count > 0 &&
        line->bytes.count + strlen(GAP) + strlen(text) > (size_t)report->options->width) {
        report_paragraph(report, "", "%s", writer_text(line));
        writer_cut(line, 0);
    }
    write_format(line, "%s%s", line->bytes.count ? GAP : "", text);
}

static void write_notes_together(struct report *report)
{
    struct writer text = {0};

    array_each(note, &report->notes)
        write_format(&text, "%s%s", text.bytes.count ? " " : "", *note);
    if (text.bytes.count > 0)
        report_paragraph(report, "", "%s", writer_text(&text));
    writer_finish(&text);
    array_free(&report->notes);
}

void report_write_marks(struct report *report)
{
    ARRAY(struct legend) legends = {0};
    struct writer line = {0};

    for (int mark = 0; mark < MARK_COUNT; mark++) {
        if (report->used_marks[mark])
            array_append(&legends, legend_of(report, mark));
    }
    for (int index = 0; index < LIGHT_MARKER_COUNT; index++) {
        const struct light_marker *marker = &light_markers[index];

        if (report->used_markers[index])
            array_append(&legends,
                         (struct legend){marker->name, marker->legend, marker->brief_legend});
    }
    if ((legends.count > 0 || report->notes.count > 0) && !report->is_cramped)
        write_character(report->out, '\n');
    write_notes_together(report);
    array_each(legend, &legends)
        write_legend(report, &line, *legend);
    if (line.bytes.count > 0)
        report_paragraph(report, "", "%s", writer_text(&line));
    writer_finish(&line);
    array_free(&legends);
}
