#include "analyzer/text/timeline.h"

#include <inttypes.h>
#include <stdio.h>

enum { NS_PER_SECOND = 1000000000 };

struct timeline *begin_timeline_view(struct report *report)
{
    struct timeline *timeline = report->options->study_state;
    struct writer text = {0};

    timeline_describe(timeline, &text);
    report_paragraph(report, "Timeline  ", "%s Durations are elapsed time, waiting included.",
                     writer_text(&text));
    writer_finish(&text);
    return timeline;
}

bool *chosen_on_timeline(const struct report *report)
{
    const struct timeline *timeline = report->options->study_state;

    if (!report->options->function)
        return NULL;

    bool *marks = memory_allocate(timeline->whole.functions.count, sizeof *marks);

    pattern_mark_functions(report->options->function, &timeline->whole, marks);
    return marks;
}

struct readable readable_moment(int64_t ns)
{
    struct readable moment;

    ns = amount_max(ns, 0);
    snprintf(moment.text, sizeof moment.text, "%" PRId64 ".%09" PRId64, ns / NS_PER_SECOND,
             ns % NS_PER_SECOND);
    return moment;
}

struct readable with_sign(char sign, struct readable number)
{
    struct readable result;

    snprintf(result.text, sizeof result.text, "%c%.*s", sign, (int)sizeof result.text - 2,
             number.text);
    return result;
}

struct readable report_call_duration(struct report *report, int64_t ns, bool is_cut,
                                     bool is_doubtful)
{
    if (is_cut) {
        report->used_marks[MARK_JUMPS] = true;
        return with_sign('>', readable_duration(ns));
    }
    report->used_marks[MARK_DOUBT] |= is_doubtful;
    return is_doubtful ? with_sign('~', readable_duration(ns)) : readable_duration(ns);
}
