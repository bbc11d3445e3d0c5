#include "analyzer/read/missing_traces.h"

#include "analyzer/base/units.h"

#include <inttypes.h>

#define ADVICE                                                                                     \
    "To keep a whole run, copy all its files, as with cp trace.bin* DIR, or save it with "         \
    "cprof pack."

struct run {
    const struct input *first, *later;
    const struct input *parent; // has `parents_missing` forked children missing
    int64_t parents_missing, missing_forks, executed;
    bool is_running;
};

// By `counted_by`: how many images name it.
struct found {
    struct map images, counts;
};

static void count_found(struct found *found, const struct trace_header *header)
{
    uint32_t *seen = map_slot(&found->images, header->image_id, 0);

    if (*seen == MAP_ABSENT && header->counted_by != 0) {
        uint32_t *count = map_slot(&found->counts, header->counted_by, 0);

        *count = *count == MAP_ABSENT ? 1 : *count + 1;
    }
    *seen = 0;
}

static int64_t count_missing(const struct found *found, uint64_t counted_by, int64_t counted)
{
    uint32_t count = map_find(&found->counts, counted_by, 0);
    int64_t missing = counted - (count == MAP_ABSENT ? 0 : count);

    return missing > 0 ? missing : 0;
}

static void add_to_run(struct run *run, const struct input *input, const struct found *found)
{
    const struct trace_file *file = &input->file;
    int64_t missing = count_missing(found, file->header.image_id, file->outcome.forked);

    if (file->header.flags & TRACE_PROCESS_FIRST)
        run->first = input;
    else if (file->header.counted_by != 0 && !run->later)
        run->later = input;
    if (missing > run->parents_missing) {
        run->parent = input;
        run->parents_missing = missing;
    }
    run->missing_forks += missing;
    run->executed += file->outcome.executed;
    run->is_running |= file->live && !trace_file_is_snapshot(file);
}

static void report_children(struct inputs *inputs, const struct run *run, int64_t missing)
{
    const struct trace_header *header = &run->first->file.header;
    const char *mark = header->flags & TRACE_PROCESS_NAMED_BY_PID
                           ? "the child's pid"
                           : intern_format(&inputs->strings, "%016" PRIx64, header->run_id);

    array_append(&inputs->gaps,
                 intern_format(&inputs->strings,
                               "%s %s of the run in %s %s missing: pid %u started %s. A child's "
                               "trace has %s in its name. " ADVICE,
                               readable_count(missing).text, plural(missing, "child", "children"),
                               run->first->path, plural(missing, "is", "are"),
                               run->parent ? run->parent->file.header.pid : header->pid,
                               run->parent && run->parents_missing == missing
                                   ? plural(missing, "it", "them")
                               : run->parent ? "some of them"
                                             : "the run",
                               mark));
}

void inputs_find_missing(struct inputs *inputs, const struct map *listed_runs)
{
    ARRAY(struct run) runs = {0};
    struct map run_index = {0};
    struct found found = {0};

    array_each(input, &inputs->files)
        count_found(&found, &(*input)->file.header);
    array_each(copy, &inputs->snapshots)
        count_found(&found, &(*copy)->file.header);
    array_each(input, &inputs->files) {
        uint32_t index =
            map_find_or_append(&run_index, (*input)->file.header.run_id, 0, &runs, (struct run){0});

        add_to_run(&runs.items[index], *input, &found);
    }
    array_each(run, &runs) {
        if (run->is_running) // it may have counted children since its directory was listed
            continue;
        if (run->first) {
            int64_t missing = run->missing_forks +
                              count_missing(&found, run->first->file.header.run_id, run->executed);

            if (missing > 0)
                report_children(inputs, run, missing);
        } else if (run->later &&
                   map_find(listed_runs, run->later->file.header.run_id, 0) != MAP_ABSENT) {
            array_append(
                &inputs->gaps,
                intern_format(&inputs->strings,
                              "The first trace of the run of %s is missing. If the rest is "
                              "left from an earlier run, remove it. " ADVICE,
                              run->later->path));
        }
    }
    array_free(&runs);
    map_free(&run_index);
    map_free(&found.images);
    map_free(&found.counts);
}
