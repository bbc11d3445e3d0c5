#include "analyzer/resolve/lineage.h"

enum { INIT_PID = 1 };

static uint32_t add_generation(struct lineage *lineage, uint64_t run_id, struct map_writer writer,
                               uint32_t parent)
{
    uint32_t index = array_append(&lineage->generations,
                                  (struct generation){.writer = writer, .parent = parent});
    uint32_t *first = map_slot(&lineage->by_run, run_id, 0);

    *first = *first != NONE ? *first : index;
    return *map_slot(&lineage->by_pid, run_id, writer.pid) = index;
}

// `counted_by` is the nearest ancestor with a trace. `parent_pid` is the parent, which may have
// none; or, for an orphan, whoever adopted it.
static uint32_t find_parent(struct lineage *lineage, const struct trace_header *header)
{
    bool is_counted = header->counted_by && !(header->flags & TRACE_PROCESS_WITHOUT_RUNTIME);
    uint32_t ancestor = is_counted ? map_find(&lineage->by_image, header->counted_by, 0) : NONE;
    uint32_t parent = map_find(&lineage->by_pid, header->run_id, header->parent_pid);
    uint32_t elder = ancestor != NONE ? ancestor : map_find(&lineage->by_run, header->run_id, 0);

    if (parent != NONE)
        return ancestor == NONE || lineage->generations.items[parent].parent == ancestor ? parent
                                                                                         : ancestor;
    if (elder == NONE || header->parent_pid <= INIT_PID)
        return ancestor;

    // Of a parent with no trace, it is known only that it started after the elder.
    struct map_writer writer = {.pid = header->parent_pid,
                                .start_unix_ns =
                                    lineage->generations.items[elder].writer.start_unix_ns,
                                .ending = ENDING_RUNNING};

    return add_generation(lineage, header->run_id, writer, ancestor);
}

// An exec that the runtime did not see looks like an abrupt end.
static bool has_executed(const struct lineage *lineage, const struct trace_header *header)
{
    uint32_t earlier = map_find(&lineage->by_pid, header->run_id, header->pid);
    enum ending ending =
        earlier == NONE ? ENDING_EXIT : lineage->generations.items[earlier].writer.ending;

    return ending == ENDING_EXEC || ending == ENDING_ABRUPT;
}

void lineage_enter(struct lineage *lineage, const struct trace_header *header,
                   const struct process *process)
{
    bool is_forked = header->flags & TRACE_PROCESS_FORKED;
    struct map_writer writer = {
        .pid = process->pid,
        .start_unix_ns = process->start_unix_ns,
        .wall_ns = process->wall_ns,
        .ending = process->ending,
        .kernel_start_time = header->kernel_start_time,
        .may_be_attached = !is_forked && header->flags & TRACE_PROCESS_WITHOUT_RUNTIME,
        .follows_exec = !is_forked && has_executed(lineage, header),
    };

    if (lineage->generations.count > 0)
        perf_map_free(&array_last(&lineage->generations).map);

    uint32_t index = add_generation(lineage, header->run_id, writer,
                                    is_forked ? find_parent(lineage, header) : NONE);

    *map_slot(&lineage->by_image, header->image_id, 0) = index;
}

const char *lineage_name(struct lineage *lineage, struct profile *profile,
                         const struct map_search *search, uint64_t address)
{
    const char *name = NULL;

    for (uint32_t index = (uint32_t)lineage->generations.count - 1; index != NONE && !name;) {
        struct generation *generation = &lineage->generations.items[index];

        if (!generation->map.was_sought)
            perf_map_read(&generation->map, profile, &generation->writer, search);
        name = perf_map_name(&generation->map, profile, address);
        index = generation->parent;
    }
    return name;
}

void lineage_free(struct lineage *lineage)
{
    array_each(generation, &lineage->generations)
        perf_map_free(&generation->map);
    array_free(&lineage->generations);
    map_free(&lineage->by_image);
    map_free(&lineage->by_pid);
    map_free(&lineage->by_run);
}
