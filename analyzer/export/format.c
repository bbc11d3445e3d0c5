#include "analyzer/export/format.h"

#include "analyzer/encode/layout.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

const struct format formats[] = {
    {"text", ".txt", "the top functions, or another --view", export_text,
     .options = FORMAT_LIMIT | FORMAT_VIEW | FORMAT_DEPTH | FORMAT_PER_THREAD,
     .shows_warnings = true, .keeps_arguments = true},
    {"html", ".html", "flame graphs, functions, callers and source in one page", export_html,
     .options = FORMAT_SOURCE},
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
     .options = FORMAT_DEPTH, .other_files = "*.trace.json", .study = &chrome_study},
    {"lcov", ".info", "coverage, for genhtml; also *.lcov", export_lcov, .other_files = "*.lcov",
     .study = &lcov_study},
};

const size_t format_count = COUNT_OF(formats);

const struct format *format_named(const char *name)
{
    for (size_t index = 0; index < format_count; index++) {
        if (strcmp(formats[index].name, name) == 0)
            return &formats[index];
    }
    return NULL;
}

// A pattern says more than an extension: "app.speedscope.json".
const struct format *format_for_file(const char *name)
{
    const char *extension = strrchr(name, '.');
    const struct format *found = extension ? NULL : &formats[0];

    for (const struct format *format = formats; format < formats + format_count; format++) {
        if (format->other_files && fnmatch(format->other_files, name, FNM_CASEFOLD) == 0)
            return format;
        if (extension && strcasecmp(format->extension, extension) == 0)
            found = format;
    }
    return found;
}

void write_thread_label(struct writer *writer, const struct profile *profile, uint32_t index)
{
    const struct thread *thread = &profile->threads.items[index];

    write_string(writer, *thread->name ? thread->name : "thread");
    if (thread->pool != NONE)
        write_string(writer, " (all ranks)");
    else if (thread->group_size > 1)
        write_format(writer, " (pid %u, %u threads)", profile->processes.items[thread->process].pid,
                     thread->group_size);
    else
        write_format(writer, " (pid %u, tid %u)", profile->processes.items[thread->process].pid,
                     thread->tid);
}

void write_warnings(struct writer *writer, const struct profile *profile, const char *label,
                    int width)
{
    size_t count = profile->warnings.count;

    for (size_t index = 0; index < count && index < MOST_WARNINGS_SHOWN; index++)
        write_paragraph(writer, label, profile->warnings.items[index], width);
    if (count > MOST_WARNINGS_SHOWN) {
        char *rest =
            memory_format("%zu more; --format json lists them all.", count - MOST_WARNINGS_SHOWN);

        write_paragraph(writer, label, rest, width);
        free(rest);
    }
}
