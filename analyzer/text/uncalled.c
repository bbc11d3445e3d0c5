// The functions that were never called, by file, and apart from them those of which it is unknown.
#include "analyzer/encode/escape.h"
#include "analyzer/encode/layout.h"
#include "analyzer/encode/name_fitting.h"
#include "analyzer/text/view.h"
#include "analyzer/views/coverage.h"

#include <string.h>

enum { USUAL_ROWS = 200, NUMBER_WIDTH = 9 };

enum verdict { NEVER, UNRECORDED, INLINED, UNHOOKED, CALLED, VERDICT_COUNT };

static enum verdict verdict_on(const struct covered_function *function)
{
    if (function->has_run)
        return CALLED;
    if (function->doubts & DOUBT_NO_HOOKS)
        return UNHOOKED;
    return function->doubts & DOUBT_INLINED ? INLINED : function->doubts ? UNRECORDED : NEVER;
}

static bool is_system_header(const char *file)
{
    return strstr(file, "/usr/include/") || strstr(file, "/include/c++/") ||
           strstr(file, "/lib/gcc/") || strstr(file, "/lib/clang/");
}

static void write_file_heading(struct report *report, const char *file, int64_t listed, int64_t all)
{
    bool colour = report->options->colour;

    write_character(report->out, '\n');
    style_begin(report->out, STYLE_BOLD, colour);
    write_visible(report->out, file);
    style_end(report->out, STYLE_BOLD, colour);
    write_format(report->out, ": %s of %s\n", readable_count(listed).text,
                 readable_count(all).text);
}

// Those of one file that have the verdict, up to `limit`. Returns how many.
static size_t write_functions(struct report *report, const struct covered_function *first,
                              const struct covered_function *end, enum verdict verdict,
                              size_t limit)
{
    struct function *functions = memory_allocate(end - first, sizeof *functions);
    struct labelled_function *labelled = memory_allocate(end - first, sizeof *labelled);
    struct fitted_name *names = memory_allocate(end - first, sizeof *names);
    struct string_pool strings = {0};
    size_t count = 0;

    for (const struct covered_function *each = first; each < end && count < limit; each++) {
        if (verdict_on(each) != verdict)
            continue;
        functions[count] = (struct function){each->address, each->name, each->symbol,
                                             each->signature, .source = each->source};
        labelled[count].function = &functions[count];
        count++;
    }
    label_functions(labelled, count, &strings);
    for (size_t index = 0; index < count; index++)
        names[index] = (struct fitted_name){.name = report_name(report, &functions[index]),
                                            .room = report->options->full_names
                                                        ? INT32_MAX
                                                        : report->options->width - NUMBER_WIDTH};
    fit_names(names, count, FIT_FUNCTIONS, &strings);
    for (size_t index = 0; index < count; index++) {
        if (functions[index].source.file)
            write_format(report->out, "%*u  ", NUMBER_WIDTH - 2, functions[index].source.line);
        else
            write_spaces(report->out, NUMBER_WIDTH);
        write_format(report->out, "%s\n", names[index].text);
    }
    string_pool_free(&strings);
    free(names);
    free(labelled);
    free(functions);
    return count;
}

// Returns how many were listed.
static int64_t write_list(struct report *report, const struct coverage_table *coverage,
                          enum verdict verdict, bool system_headers, size_t limit)
{
    const struct covered_function *items = coverage->functions.items;
    size_t count = coverage->functions.count, written = 0;

    for (size_t first = 0, end = 0; first < count && written < limit; first = end) {
        const char *file = covered_file(report->profile, &items[first]);
        int64_t listed = 0;

        for (; end < count && covered_file(report->profile, &items[end]) == file; end++)
            listed += verdict_on(&items[end]) == verdict;
        if (listed == 0 || is_system_header(file) != system_headers)
            continue;
        write_file_heading(report, file, listed, (int64_t)(end - first));
        written += write_functions(report, items + first, items + end, verdict, limit - written);
    }
    return (int64_t)written;
}

static const char *gaps_in(struct report *report, unsigned doubts)
{
    const char *gaps = doubts & DOUBT_PAUSED ? "recording was paused" : "";

    if (doubts & DOUBT_FILTERED)
        gaps = report_format(
            report,
            "%s%sCPROF_INCLUDE, CPROF_EXCLUDE, CPROF_DEPTH or CPROF_THROTTLE left calls out", gaps,
            *gaps ? "; " : "");
    if (doubts & DOUBT_LOST)
        gaps = report_format(report, "%s%spart of the run is missing", gaps, *gaps ? "; " : "");
    return gaps;
}

static const char *meaning_of(struct report *report, const struct coverage_table *coverage,
                              enum verdict verdict)
{
    switch (verdict) {
    case UNRECORDED:
        return report_format(report, " with no call recorded, but %s.",
                             gaps_in(report, coverage->limits.doubts));
    case INLINED:
        return " inlined, without hooks, into code that ran. Build with -O0, -fno-inline or "
               "-finstrument-functions to find out.";
    case UNHOOKED:
        return " without hooks, or inlined into code that has none.";
    default:
        return coverage->limits.has_optimised_calls
                   ? " never called, unless the optimiser removed a call or worked out its result."
                   : " never called.";
    }
}

// Unless all are asked for, only the program's own are listed, and only where that can help.
static void write_verdict(struct report *report, const struct coverage_table *coverage,
                          enum verdict verdict, int64_t count)
{
    bool shows_all = report->options->limit == SIZE_MAX;
    size_t limit = shows_all || verdict <= UNRECORDED ? report_limit(report, USUAL_ROWS, count) : 0;

    write_character(report->out, '\n');
    report_paragraph(report, verdict == NEVER ? "Never     " : "Unknown   ", "%s %s%s%s",
                     readable_count(count).text, plural(count, "function", "functions"),
                     meaning_of(report, coverage, verdict),
                     limit == 0 ? " --limit 0 lists all." : "");

    int64_t written = write_list(report, coverage, verdict, false, limit);

    if (shows_all)
        written += write_list(report, coverage, verdict, true, limit);
    if (limit == 0 || written == count)
        return;
    report_remark(report, "%s more%s; --limit 0 shows all.", readable_count(count - written).text,
                  (size_t)written < limit ? " in system headers" : "");
}

void view_uncalled(struct report *report)
{
    struct coverage_table table = coverage_table_of(report->profile), *coverage = &table;
    int64_t counts[VERDICT_COUNT] = {0};

    array_each(function, &coverage->functions)
        counts[verdict_on(function)]++;
    report_paragraph(report, "Coverage  ", "%s of %s %s called (%s); %s never, %s unknown",
                     readable_count(counts[CALLED]).text,
                     readable_count((int64_t)coverage->functions.count).text,
                     plural((int64_t)coverage->functions.count, "function", "functions"),
                     readable_share(counts[CALLED], (int64_t)coverage->functions.count).text,
                     readable_count(counts[NEVER]).text,
                     readable_count(counts[UNRECORDED] + counts[INLINED] + counts[UNHOOKED]).text);
    for (enum verdict verdict = NEVER; verdict < CALLED; verdict++) {
        if (counts[verdict] > 0)
            write_verdict(report, coverage, verdict, counts[verdict]);
    }
    array_free(&coverage->functions);
}
