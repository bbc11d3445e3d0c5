#include "analyzer/cli/formats.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

const struct format formats[] = {
    {"text", ".txt", "the top functions, or another --view", export_text,
     .options = FORMAT_LIMIT | FORMAT_VIEW | FORMAT_DEPTH | FORMAT_PER_THREAD | FORMAT_EXCERPT,
     .shows_warnings = true, .keeps_arguments = true},
    {"html", ".html", "flame graphs, functions, callers and source in one page", export_html,
     .options = FORMAT_SOURCE, .has_twin = true, .shows_watches = true},
    {"flamegraph", ".svg", "an interactive flame graph in one file", export_flamegraph,
     .options = FORMAT_PER_THREAD},
    {"json", ".json", "functions, callers, threads and processes", export_json,
     .shows_subtotals = true, .keeps_arguments = true},
    {"csv", ".csv", "one row for each function", export_csv, .options = FORMAT_LIMIT},
    {"folded", ".folded", "one line for each stack, for other tools", export_folded,
     .options = FORMAT_PER_THREAD},
    {"pprof", ".pprof", "for pprof; also *.pb.gz", export_pprof, .is_binary = true,
     .other_files = "*.pb.gz"},
    {"callgrind", ".callgrind", "for KCachegrind; also callgrind.out*", export_callgrind,
     .other_files = "callgrind.out*"},
    {"speedscope", ".speedscope", "for speedscope; also *.speedscope.json", export_speedscope,
     .options = FORMAT_PER_THREAD, .other_files = "*.speedscope.json"},
    {"dot", ".dot", "the call graph, for Graphviz; also *.gv", export_dot, .options = FORMAT_LIMIT,
     .other_files = "*.gv"},
    {"chrome", ".chrome", "the timeline, for Perfetto; also *.trace.json", export_chrome,
     .options = FORMAT_DEPTH | FORMAT_EXCERPT, .other_files = "*.trace.json",
     .topic = TOPIC_TIMELINE, .streams_timeline = true, .check = check_chrome},
    {"lcov", ".info", "coverage, for genhtml; also *.lcov", export_lcov, .other_files = "*.lcov",
     .topic = TOPIC_COVERAGE, .check = check_lcov},
};

const size_t format_count = COUNT_OF(formats);

// A pattern says more than an extension: "app.speedscope.json".
const struct format *format_for_file(const struct format *table, size_t count, const char *path)
{
    const char *name = file_name_of(path ?: ""), *extension = strrchr(name, '.');
    const struct format *found = extension ? NULL : &table[0];

    for (const struct format *format = table; extension && format < table + count; format++) {
        if (format->other_files && fnmatch(format->other_files, name, FNM_CASEFOLD) == 0)
            return format;
        if (strcasecmp(format->extension, extension) == 0)
            found = format;
    }
    return found;
}

const struct format diff_formats[] = {
    {"text", ".txt", "what changed, the likeliest cause first", .write_diff = export_diff_text,
     .options = FORMAT_LIMIT, .shows_warnings = true, .keeps_arguments = true},
    {"json", ".json", "all functions, with verdicts", .write_diff = export_diff_json,
     .options = FORMAT_LIMIT, .keeps_arguments = true},
    {"csv", ".csv", "one row for each function", .write_diff = export_diff_csv,
     .options = FORMAT_LIMIT},
    {"flamegraph", ".svg", "a differential flame graph", .write_diff = export_diff_flamegraph},
    {"html", ".html", "flame graphs, functions, callers and source in one page",
     .write_diff = export_diff_html, .options = FORMAT_SOURCE},
};

const size_t diff_format_count = COUNT_OF(diff_formats);

enum {
    OF_FUNCTIONS = VIEW_NEEDS_FUNCTIONS | VIEW_HAS_DURATIONS,
    OF_CHOSEN_FUNCTIONS = OF_FUNCTIONS | VIEW_TAKES_FUNCTION,
};

const struct view views[] = {
    {"functions", "each function's own and total cost", view_functions,
     .traits = OF_CHOSEN_FUNCTIONS},
    {"tree", "the call tree, from the roots down", view_tree,
     .traits = VIEW_TAKES_DEPTH | VIEW_TAKES_PER_THREAD},
    {"bottom-up", "each function's own cost, split by its callers and theirs", view_bottom_up,
     .traits = VIEW_TAKES_DEPTH | VIEW_TAKES_FUNCTION},
    {"callers", "a function's callers and callees, by call site", view_callers,
     .traits = OF_CHOSEN_FUNCTIONS},
    {"source", "a function's source, with figures beside the lines", view_source,
     .traits = OF_CHOSEN_FUNCTIONS},
    {"lines", "the source lines that cost the most", view_lines,
     .traits = VIEW_TAKES_FUNCTION | VIEW_NEEDS_FUNCTIONS | VIEW_NEEDS_LINES},
    {"threads", "each thread's wall, CPU and waiting time", view_threads,
     .traits = VIEW_NEEDS_SUBTOTALS},
    {"processes", "the same for each process", view_processes, .traits = VIEW_NEEDS_SUBTOTALS},
    {"ranks", "each function's spread over MPI ranks, and the slowest rank", view_ranks,
     .traits =
         VIEW_TAKES_FUNCTION | VIEW_NEEDS_FUNCTIONS | VIEW_NEEDS_SUBTOTALS | VIEW_NEEDS_RANKS},
    {"modules", "the cost in each program and library", view_modules, .traits = 0},
    {"files", "the cost in each source file", view_files, .traits = 0},
    {"exclude", "compiler flags that take the hooks out of tiny functions", view_exclude,
     .traits = VIEW_NEEDS_FUNCTIONS | VIEW_NEEDS_EVERYTHING | VIEW_REFUSES_LIGHT},
    {"marks", "the program's own marks and counters", view_marks, .traits = 0},
    {"locks", "the locks that threads waited for, and where", view_locks,
     .traits = VIEW_NEEDS_LOCKS},
    {"holders", "which allocation paths held on to which at exit", view_holders,
     .traits = VIEW_TAKES_DEPTH, .topic = TOPIC_HOLDERS},
    {"replay", "the timeline's calls, in order", view_replay,
     .traits = VIEW_TAKES_DEPTH | VIEW_TAKES_FUNCTION | VIEW_TAKES_CALL | VIEW_STREAMS_TIMELINE,
     .topic = TOPIC_TIMELINE},
    {"percentiles", "each function's p50, p90 and p99, from the timeline", view_percentiles,
     .traits = VIEW_TAKES_FUNCTION, .topic = TOPIC_TIMELINE},
    {"slowest", "the slowest calls on the timeline, and what ran inside them", view_slowest,
     .traits = VIEW_TAKES_FUNCTION | VIEW_TAKES_CALL | VIEW_INSPECTS_CALLS,
     .topic = TOPIC_TIMELINE},
    {"values", "a watched function's time by the values of its arguments", view_values,
     .traits = VIEW_TAKES_FUNCTION | VIEW_NEEDS_WATCHES, .topic = TOPIC_TIMELINE},
    {"uncalled", "the functions that were never called, by file", view_uncalled,
     .topic = TOPIC_COVERAGE},
};

const size_t view_count = COUNT_OF(views);
