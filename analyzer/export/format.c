#include "analyzer/export/format.h"

#include "analyzer/export/layout.h"

#include <string.h>
#include <strings.h>

const struct format formats[] = {
    {"text", ".txt", "the top functions by self time", export_text, FORMAT_LIMIT, true},
    {"json", ".json", "functions, callers, threads and processes", export_json, 0, false},
    {"csv", ".csv", "one row for each function", export_csv, FORMAT_LIMIT, false},
    {"folded", ".folded", "one line for each stack, for other tools", export_folded,
     FORMAT_PER_THREAD, false},
    {"flamegraph", ".svg", "an interactive flame graph in one file", export_flamegraph,
     FORMAT_PER_THREAD, false},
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

const struct format *format_with_extension(const char *extension)
{
    for (size_t index = 0; index < format_count; index++) {
        if (strcasecmp(formats[index].extension, extension) == 0)
            return &formats[index];
    }
    return NULL;
}

void write_thread_label(struct writer *writer, const struct profile *profile, uint32_t index)
{
    const struct thread *thread = &profile->threads.items[index];

    write_format(writer, "%s (pid %u, tid %u)", *thread->name ? thread->name : "thread",
                 profile->processes.items[thread->process].pid, thread->tid);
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
