#include "analyzer/text/report.h"

#include <string.h>

enum { HOT_PERCENT = 20, WARM_PERCENT = 5, MOST_FRAMES_NAMED = 12 };

const char *report_keep(struct report *report, struct writer *text)
{
    const char *kept = arena_copy_string(&report->arena, writer_text(text));

    writer_finish(text);
    return kept;
}

void report_write_table(struct report *report, struct table *table)
{
    const struct export_options *options = report->options;

    write_character(report->out, '\n');
    table_finish(table, report->out,
                 (struct table_look){options->width, options->colour, options->full_names});
    if (!report->is_brief)
        report_write_notes(report);
}

void report_write_notes(struct report *report)
{
    if (report->notes.count > 0)
        write_character(report->out, '\n');
    array_each(note, &report->notes)
        write_paragraph(report->out, "", *note, report->options->width);
    array_free(&report->notes);
}

static void note_marker(struct report *report, const struct function *function)
{
    uint32_t marker = light_marker_of(function);

    if (marker != NONE)
        report->used_markers[marker] = true;
}

size_t report_limit(const struct report *report, size_t usual, size_t count)
{
    size_t limit = report->options->limit ? report->options->limit : usual;

    return limit < count ? limit : count;
}

bool report_is_small(const struct report *report, int64_t value)
{
    return value < amount_round(report->options->least_share * (double)report->whole);
}

void report_note_more(struct report *report, size_t count, size_t limit, const char *noun)
{
    if (count > limit)
        report_note(report, "%s more%s; --limit 0 shows all.", readable_count(count - limit).text,
                    noun ? report_format(report, " %s%s", noun, plural(count - limit, "", "s"))
                         : "");
}

void report_note_rest(struct report *report, int64_t count, const char *noun, const char *nouns,
                      int64_t value)
{
    if (count > 0)
        report_note(report, "%s more %s %s %s (%s)%s.", readable_count(count).text,
                    plural(count, noun, nouns), plural(count, "has", "have"),
                    report_value(report, NULL, value).text, report_share(report, value).text,
                    report->options->limit == SIZE_MAX ? "" : "; --limit 0 shows all");
}

const char *report_name(const struct report *report, const struct function *function)
{
    return report->options->full_names ? function_full_label(function) : function_label(function);
}

const char *report_short_name(const struct report *report, const struct function *function)
{
    return report->options->full_names ? function_full_label(function)
                                       : function_short_label(function);
}

const char *report_source(struct report *report, struct source source, uint32_t module)
{
    if (source.file)
        return report_format(report, "%s:%u", file_name_of(source.file), source.line);
    return module == NONE ? "" : report->profile->modules.items[module].name;
}

const char *report_site(struct report *report, uint32_t index)
{
    if (index == NONE)
        return "";

    const struct site *site = &report->profile->sites.items[index];
    const char *text = report_source(report, site->source, site->module);

    return site->source.file
               ? text
               : report_format(report, "%s+0x%llx", text, (unsigned long long)site->address);
}

const char *report_stack(struct report *report, uint32_t path)
{
    const struct profile *profile = report->profile;
    struct writer text = {0};

    for (int count = 0; path != NONE; count++, path = profile->paths.items[path].parent) {
        const struct function *function =
            &profile->functions.items[profile->paths.items[path].function];

        write_string(&text, count > 0 ? " < " : "");
        if (count == MOST_FRAMES_NAMED && !report->options->full_names) {
            write_string(&text, "...");
            break;
        }
        note_marker(report, function);
        write_string(&text, report_short_name(report, function));
    }
    return report_keep(report, &text);
}

const char *report_process(struct report *report, const struct process *process)
{
    return process->rank < 0 ? report_format(report, "%u", process->pid)
                             : report_format(report, "%u, rank %d", process->pid, process->rank);
}

enum style report_heat(const struct report *report, int64_t value)
{
    double percent = 100 * (double)value / (double)amount_max(report->whole, 1);

    return percent >= HOT_PERCENT    ? STYLE_RED
           : percent >= WARM_PERCENT ? STYLE_YELLOW
                                     : STYLE_PLAIN;
}

struct table_row report_row(struct report *report, const struct function *function, int64_t value)
{
    const char **source = &report->sources[function - report->profile->functions.items];

    note_marker(report, function);
    if (function->kind != FUNCTION_NATIVE)
        *source = function_kind_label(function->kind);
    if (!*source)
        *source = report_source(report, function->source, function->module);
    return (struct table_row){.name = report_name(report, function),
                              .note = *source,
                              .figure_style = report_heat(report, value)};
}

const char *report_self_heading(const struct report *report)
{
    return report->metric == METRIC_CALLS ? "Calls" : "Self";
}

const char *report_calls_heading(const struct report *report)
{
    return report->metric == METRIC_CALLS || profile_lacks_hooks(report->profile) ? NULL : "Calls";
}

const char *report_total_heading(const struct report *report)
{
    return metric_is_of_pairs(report->profile, report->metric) ? NULL : "Total";
}

const char *report_stack_calls_heading(const struct report *report)
{
    return report->is_light ? NULL : report_calls_heading(report);
}

const char *report_duration_heading(const struct report *report, const char *heading)
{
    return report->shows_durations ? heading : NULL;
}

const char *report_extreme_heading(const struct report *report, const char *heading)
{
    return report->profile->lacks_extremes ? NULL : report_duration_heading(report, heading);
}

void report_note_durations(struct report *report, const char *with_extremes)
{
    if (report->shows_durations && report->metric != METRIC_TIME && !report->is_cramped &&
        (!report->is_brief || report_has_waiting(report)))
        report_note(report, "%s %s.",
                    report->profile->lacks_extremes
                        ? "Mean is"
                        : report_format(report, "%s are", with_extremes),
                    report_words(report, "a call's elapsed time: CPU and waiting, callees included",
                                 "elapsed time"));
}

struct readable with_sign(char sign, struct readable number)
{
    memmove(number.text + 1, number.text, sizeof number.text - 1);
    number.text[0] = sign;
    return number;
}

static struct readable marked(struct report *report, enum mark mark, struct readable number)
{
    report->used_marks[mark] = true;
    return with_sign(mark == MARK_DOUBT ? '~' : '>', number);
}

static struct readable bounded(struct report *report, enum bound bound, struct readable number)
{
    static const enum mark marks[] = {[BOUND_THROTTLED] = MARK_THROTTLED,
                                      [BOUND_JUMPS_OUT] = MARK_JUMPS_OUT,
                                      [BOUND_INLINED] = MARK_INLINED,
                                      [BOUND_LOST_PATHS] = MARK_PARTIAL};

    return bound == BOUND_NONE ? number : marked(report, marks[bound], number);
}

struct readable report_value(struct report *report, const struct function *function, int64_t value)
{
    if (function && function->is_uncounted && value > 0 &&
        metric_is_of_pairs(report->profile, report->metric))
        return report_sum_of_calls(report, value, true);
    return bounded(report, function ? function_bound(function, report->metric) : BOUND_NONE,
                   readable_value(report->profile, report->metric, value));
}

struct readable report_wait(struct report *report, const struct function *function,
                            int64_t nanoseconds)
{
    if (nanoseconds == 0)
        return (struct readable){""};
    return bounded(report, function_bound(function, METRIC_WAIT), readable_duration(nanoseconds));
}

struct readable report_sum_of_calls(struct report *report, int64_t calls, bool is_partial)
{
    return is_partial ? marked(report, MARK_PARTIAL_CALLS, readable_count(calls))
                      : readable_count(calls);
}

struct readable report_calls(struct report *report, const struct function *function, int64_t calls)
{
    if (function && light_marker_of(function) != NONE)
        return (struct readable){""};
    if (function && !calls_are_known(function, calls)) {
        report->used_marks[MARK_UNCOUNTED] |= report_calls_heading(report) != NULL;
        return (struct readable){"-"};
    }
    return function && function->is_throttled
               ? marked(report, MARK_THROTTLED, readable_count(calls))
               : report_sum_of_calls(report, calls, function && function->is_uncounted);
}

struct readable report_share(const struct report *report, int64_t value)
{
    return readable_share(value, report->whole);
}

struct readable report_self(struct report *report, const struct function_row *row)
{
    struct readable self = report_value(report, row->function, row->self[report->metric]);

    if (report->metric == METRIC_CALLS && !calls_are_known(row->function, row->calls)) {
        report->used_marks[MARK_UNCOUNTED] = true;
        return (struct readable){"-"};
    }
    if (row_is_doubtful(row, report->metric) &&
        function_bound(row->function, report->metric) == BOUND_NONE)
        return marked(report, MARK_DOUBT, self);
    return self;
}

struct readable report_total(struct report *report, const struct function_row *row)
{
    if (metric_is_of_pairs(report->profile, report->metric))
        return report_self(report, row);
    return bounded(report, row_total_bound(row, report->metric),
                   readable_value(report->profile, report->metric, row->total[report->metric]));
}

struct readable report_duration(int64_t calls, int64_t nanoseconds)
{
    if (calls == 0)
        return (struct readable){""};
    return nanoseconds > 0 ? readable_duration(nanoseconds) : (struct readable){"<1 ns"};
}

struct readable report_duration_of(struct report *report, const struct function_row *row,
                                   int64_t calls, int64_t nanoseconds)
{
    if (calls == 0 || !row->durations_are_lower_bounds || !report->shows_durations)
        return report_duration(calls, nanoseconds);
    return marked(report, row->function->jumps_out ? MARK_JUMPS_OUT : MARK_JUMPS,
                  readable_duration(amount_max(nanoseconds, 1)));
}

struct readable report_call_duration(struct report *report, int64_t ns, bool is_cut,
                                     bool is_doubtful)
{
    if (!is_cut && !is_doubtful)
        return readable_duration(ns);
    return marked(report, is_cut ? MARK_JUMPS : MARK_DOUBT, readable_duration(ns));
}
