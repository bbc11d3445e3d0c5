#include "runtime/core/batches.h"

#include "runtime/core/modules.h"
#include "runtime/store/store.h"
#include "trace_timeline.h"

enum { SMALLEST_BATCH = 6, LARGEST_BATCH = 512, CHILDREN_WITH_EVENTS = 32 };

struct batch {
    struct trace_records *segment;
    struct batch *next;
};

static struct trace_record *records_of(const struct batch *batch)
{
    return (struct trace_record *)(batch->segment + 1);
}

static bool has_room(const struct batch *batch)
{
    return batch != NULL && (char *)(records_of(batch) + batch->segment->count + 1) <=
                                (char *)batch->segment + batch->segment->segment.size;
}

static bool grow(struct batches *batches)
{
    uint32_t made = batches->thread->record_count, wanted = made / 8;
    struct {
        struct trace_records head;
        struct trace_record first;
    } contents = {.head = {.segment = batches->thread->segment, .first_id = made + 1}};

    wanted = wanted < SMALLEST_BATCH ? SMALLEST_BATCH : wanted;
    wanted = wanted > LARGEST_BATCH ? LARGEST_BATCH : wanted;
    contents.head.segment.type = TRACE_SEGMENT_RECORDS;
    struct trace_records *segment =
        store_append(&contents.head.segment, sizeof contents,
                     sizeof contents.head + wanted * sizeof contents.first);

    if (segment == NULL)
        return false;
    struct batch *batch = arena_allocate(batches->arena, sizeof *batch);

    if (batch == NULL) {
        store_note_loss(TRACE_LOSS_MEMORY, 0);
        return false;
    }
    batch->segment = segment;
    *(batches->last != NULL ? &batches->last->next : &batches->first) = batch;
    batches->last = batch;
    return true;
}

bool batches_add(struct batches *batches, struct node *node)
{
    if (!has_room(batches->last) && !grow(batches))
        return false;
    struct trace_records *segment = batches->last->segment;
    struct trace_record *record = records_of(batches->last) + segment->count;

    node->id = segment->first_id + segment->count;
    node->counters = &record->counters;
    if (node->parent != NULL && node->parent->children < CHILDREN_WITH_EVENTS)
        node->child_event = node->parent->children++ << 2 | TRACE_EVENT_CHILD;
    *record = (struct trace_record){
        .counters = NO_CALLS,
        .callee = module_address(node->modules[0], node->function),
        .call_site = module_address(node->modules[1], node->call_site),
        .hook_site = node->flags & TRACE_RECORD_SAMPLE
                         ? 0
                         : module_address(node->modules[2], node->hook_site),
        .parent = node->parent != NULL ? node->parent->id : TRACE_ID_OUTSIDE,
        .context = node->context->id,
        .callee_module = node->modules[0],
        .call_site_module = node->modules[1],
        .hook_site_module = node->modules[2],
        .flags = node->flags,
    };
    __atomic_store_n(&segment->count, segment->count + 1, __ATOMIC_RELEASE);
    __atomic_store_n(&batches->thread->record_count, node->id, __ATOMIC_RELEASE);
    return true;
}

uint64_t batches_hash(const struct batches *batches, uint64_t hash)
{
    for (const struct batch *batch = batches->first; batch != NULL; batch = batch->next)
        hash = trace_hash(hash, records_of(batch),
                          batch->segment->count * sizeof(struct trace_record));
    return hash;
}
