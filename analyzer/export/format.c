#include "analyzer/export/format.h"

#include "analyzer/encode/layout.h"
#include "analyzer/views/process_titles.h"

void write_thread_label(struct writer *writer, const struct profile *profile, uint32_t index)
{
    const struct thread *thread = &profile->threads.items[index];

    write_thread_title(writer, profile, thread);
    if (thread->pool != NONE)
        write_string(writer, " (all ranks)");
    else if (thread->group_size > 1)
        write_format(writer, " (pid %u, %u threads)", profile->processes.items[thread->process].pid,
                     thread->group_size);
    else
        write_format(writer, " (pid %u, tid %u)", profile->processes.items[thread->process].pid,
                     thread->tid);
}

void write_warnings(struct writer *writer, const char *const *warnings, size_t count,
                    const char *label, int width)
{
    for (size_t index = 0; index < count && index < MOST_WARNINGS_SHOWN; index++)
        write_paragraph(writer, label, warnings[index], width);
    if (count > MOST_WARNINGS_SHOWN) {
        char *rest =
            memory_format("%zu more; --format json lists them all.", count - MOST_WARNINGS_SHOWN);

        write_paragraph(writer, label, rest, width);
        free(rest);
    }
}

const char *own_time_legend(const struct function *function, uint32_t metric)
{
    enum bound bound = function_bound(function, metric);

    return bound == BOUND_JUMPS_OUT ? "> " JUMPS_OUT_LEGEND
           : bound == BOUND_INLINED ? "> " INLINED_LEGEND
                                    : NULL;
}

void describe_excerpt(struct writer *text, const struct export_options *options)
{
    const struct timeline_excerpt *excerpt = &options->timeline->excerpt;

    if (!excerpt->is_set)
        return;
    write_string(text, " Only ");
    if (excerpt->is_of_call)
        write_format(text, "slow call %zu is shown, ", options->excerpt.call);
    else
        write_string(text, "a span is shown, ");
    write_format(text, "from second %s to %s.", readable_moment(excerpt->since_ns).text,
                 excerpt->until_ns == INT64_MAX ? "the end"
                                                : readable_moment(excerpt->until_ns).text);
}
