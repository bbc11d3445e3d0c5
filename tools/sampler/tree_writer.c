#include "tools/sampler/tree_writer.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/search.h"
#include "runtime/os/clock.h"
#include "tools/sampler/address_space.h"
#include "tools/sampler/kernel_symbols.h"

#include <string.h>

enum {
    LARGEST_BATCH = 4096,
    MOST_MODULES = UINT16_MAX - TRACE_LAST_OWN_MODULE,
    ROOM_FOR_ONE = sizeof(struct trace_record) + sizeof(uint64_t), // a record, and its waiting
};

// Past the limit a module keeps the id 0, and its addresses are written as they are.
static bool write_module(struct tree_writer *writer, struct module *module, uint32_t process)
{
    if (!module || module->id != 0 || writer->modules == MOST_MODULES)
        return true;

    const struct binary *binary = mapped_module_of(module)->binary;
    const struct timespec *modified = &binary->status.st_mtim;
    size_t path_size = strlen(binary->path);
    struct trace_module *segment = new_segment(
        TRACE_SEGMENT_MODULE, sizeof *segment + binary->build_id.size + path_size, process);

    *segment = (struct trace_module){
        .segment = segment->segment,
        .id = UINT16_MAX - writer->modules,
        .flags = module->executable ? TRACE_MODULE_EXECUTABLE : 0,
        .load_bias = module->load_bias,
        .start = module->start,
        .end = module->end,
        .file_size = binary->status.st_size,
        .file_modified_ns = modified->tv_sec * UINT64_C(1000000000) + modified->tv_nsec,
        .logged_ticks = clock_read_ns(CLOCK_MONOTONIC),
        .build_id_size = (uint32_t)binary->build_id.size,
        .path_size = (uint32_t)path_size,
    };
    memcpy(mempcpy(segment + 1, binary->build_id.bytes, binary->build_id.size), binary->path,
           path_size);
    segment->seal = trace_seal(trace_payload_hash(&segment->segment));
    if (shared_trace_append(writer->trace, &segment->segment) != 0)
        module->id = UINT16_MAX - writer->modules++;
    free(segment);
    return module->id != 0;
}

// The id of the name of the kernel's function at `address`; 0 if that must wait.
static uint32_t write_kernel_name(struct tree_writer *writer, uintptr_t address)
{
    const char *name = kernel_function_name(address, writer->is_patient);
    uint32_t id = name ? map_find(&writer->names, (uintptr_t)name, 0) : 0;

    writer->lacks_names |= !name;
    if (id != MAP_ABSENT)
        return id;

    size_t size = strlen(name);
    struct trace_name *segment = new_segment(TRACE_SEGMENT_NAME, sizeof *segment + size, 0);

    id = segment->id = TRACE_FIRST_SAMPLER_NAME + (uint32_t)writer->names.count;
    segment->kind = TRACE_NAME_KERNEL;
    segment->text_size = (uint16_t)size;
    memcpy(segment + 1, name, size);
    segment->seal = trace_seal(trace_payload_hash(&segment->segment));
    if (shared_trace_append(writer->trace, &segment->segment) != 0)
        *map_slot(&writer->names, (uintptr_t)name, 0) = id;
    else
        id = 0;
    free(segment);
    return id;
}

static struct trace_records *head_of(const struct tree_writer *writer,
                                     const struct record_batch *batch)
{
    return (struct trace_records *)(writer->trace->bytes + batch->offset);
}

static struct trace_record *records_of(const struct tree_writer *writer,
                                       const struct record_batch *batch)
{
    return (struct trace_record *)(head_of(writer, batch) + 1);
}

static bool make_room(struct tree_writer *writer, struct written_thread *thread)
{
    struct written_tree *tree = &thread->tree;
    size_t made = tree->samples.nodes.count;

    if (tree->batches.count != 0 &&
        tree->count + 1 - array_last(&tree->batches).first_id < array_last(&tree->batches).capacity)
        return true;

    size_t wanted =
        made - tree->count + (thread->fields.flags & TRACE_THREAD_ENDED ? 0 : made / 16);
    struct trace_records *segment = new_segment(
        TRACE_SEGMENT_RECORDS,
        sizeof *segment + (wanted < LARGEST_BATCH ? wanted : LARGEST_BATCH) * ROOM_FOR_ONE,
        thread->fields.segment.thread);
    struct record_batch batch = {
        .first_id = tree->count + 1,
        .capacity = (uint32_t)((segment->segment.size - sizeof *segment) / ROOM_FOR_ONE)};

    segment->first_id = batch.first_id;
    segment->waiting_offset =
        (uint32_t)(sizeof *segment + batch.capacity * sizeof(struct trace_record));
    batch.offset = shared_trace_append(writer->trace, &segment->segment);
    if (batch.offset != 0)
        array_append(&tree->batches, batch);
    free(segment);
    return batch.offset != 0;
}

static bool write_next_record(struct tree_writer *writer, struct written_thread *thread)
{
    struct written_tree *tree = &thread->tree;
    const struct sample_node *node = &tree->samples.nodes.items[tree->count];
    bool is_named = node->flags & TRACE_RECORD_NAMED;
    uint64_t callee = is_named ? write_kernel_name(writer, node->address) : node->address;

    if ((is_named && callee == 0) || !write_module(writer, node->module, thread->fields.process) ||
        !make_room(writer, thread))
        return false;

    const struct record_batch *batch = &array_last(&tree->batches);
    uint16_t module = node->module ? node->module->id : 0;
    uint32_t id = ++tree->count, index = id - batch->first_id;

    records_of(writer, batch)[index] = (struct trace_record){
        .counters = {.min = INT64_MAX, .max = INT64_MIN},
        .callee = callee - (module != 0 ? node->module->load_bias : 0),
        .parent = node->parent,
        .context = id,
        .callee_module = module,
        .flags = TRACE_RECORD_SAMPLE | node->flags,
    };
    __atomic_store_n(&head_of(writer, batch)->count, index + 1, __ATOMIC_RELEASE);
    return true;
}

static void write_times(const struct tree_writer *writer, struct written_tree *tree)
{
    struct sample_tree *samples = &tree->samples;
    size_t left = 0;

    array_each(id, &samples->changed) {
        struct sample_node *node = &samples->nodes.items[*id - 1];

        if (*id > tree->count) {
            samples->changed.items[left++] = *id;
            continue;
        }

        const struct record_batch *batch =
            &tree->batches.items[count_leading(tree->batches.items, tree->batches.count,
                                               item->first_id <= *id) -
                                 1];
        struct trace_record *records = records_of(writer, batch);

        records[*id - batch->first_id].counters.self = (int64_t)node->cpu_ns;
        ((uint64_t *)(records + batch->capacity))[*id - batch->first_id] = node->waiting_ns;
        node->has_changed = false;
    }
    samples->changed.count = left;
}

static void write_fields(const struct tree_writer *writer, const struct written_thread *thread)
{
    shared_trace_store(writer->trace, thread->offset, &thread->fields, sizeof thread->fields);
}

static void seal(const struct tree_writer *writer, const struct written_thread *thread)
{
    const struct written_tree *tree = &thread->tree;
    struct trace_thread *segment = (void *)(writer->trace->bytes + thread->offset);
    uint64_t hash = trace_payload_hash(&thread->fields.segment);

    array_each(batch, &tree->batches) {
        uint32_t left = tree->count + 1 - batch->first_id;

        hash = trace_hash(hash, records_of(writer, batch),
                          (left < batch->capacity ? left : batch->capacity) *
                              sizeof(struct trace_record));
    }
    __atomic_store_n(&segment->seal, trace_seal(hash), __ATOMIC_RELEASE);
}

bool tree_writer_list_events(struct tree_writer *writer, const struct event_list *list)
{
    if (list->count != 0 && !writer->has_events) {
        struct trace_events segment = event_list_describe(list);

        segment.segment.size = sizeof segment;
        writer->has_events = shared_trace_append(writer->trace, &segment.segment) != 0;
    }
    return list->count == 0 || writer->has_events;
}

bool tree_writer_update(struct tree_writer *writer, struct written_thread *thread)
{
    struct written_tree *tree = &thread->tree;
    struct trace_thread *fields = &thread->fields;

    if (thread->offset == 0) {
        fields->segment = (struct trace_segment){TRACE_SEGMENT_THREAD, sizeof *fields,
                                                 TRACE_FIRST_SAMPLER_THREAD + writer->threads, 0};
        fields->record_count = tree->count;
        if ((thread->offset = shared_trace_append(writer->trace, &fields->segment)) == 0)
            return false;
        writer->threads++;
    }
    while (tree->count < tree->samples.nodes.count && write_next_record(writer, thread))
        continue;
    fields->record_count = tree->count;
    write_fields(writer, thread);
    write_times(writer, tree);
    if (!event_rows_write(&thread->rows, writer->trace, fields->segment.thread, 0) ||
        !event_rows_write(&tree->rows, writer->trace, fields->segment.thread, tree->count) ||
        tree->count < tree->samples.nodes.count)
        return false;
    if (fields->flags & TRACE_THREAD_ENDED)
        seal(writer, thread);
    return true;
}

void tree_writer_hand_over(struct tree_writer *writer, struct written_thread *ended,
                           struct written_thread *heir)
{
    heir->tree = ended->tree;
    heir->fields.took_over = ended->fields.segment.thread;
    ended->tree = (struct written_tree){0};
    ended->fields.flags |= TRACE_THREAD_TAKEN_OVER;
    write_fields(writer, ended);
    seal(writer, ended);
}

void tree_writer_free(struct tree_writer *writer)
{
    map_free(&writer->names);
}

void written_tree_free(struct written_tree *tree)
{
    sample_tree_free(&tree->samples);
    array_free(&tree->batches);
    event_rows_free(&tree->rows);
}
