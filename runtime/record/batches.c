#include "runtime/record/batches.h"

#include "runtime/code/modules.h"
#include "runtime/store/store.h"
#include "trace_timeline.h"

enum { SMALLEST_BATCH = 5, LARGEST_BATCH = 512, CHILDREN_WITH_EVENTS = 32 };

// A record, and its waiting.
#define ROOM_FOR_ONE (sizeof(struct trace_record) + sizeof(uint64_t))

static struct trace_record *records_of(const struct trace_records *segment)
{
    return (struct trace_record *)(segment + 1);
}

static struct trace_records *latest(const struct batches *batches)
{
    return batches->segments[batches->count - 1];
}

static bool has_room(const struct trace_records *segment)
{
    return sizeof *segment + segment->count * sizeof(struct trace_record) < segment->waiting_offset;
}

static bool make_room_in_list(struct batches *batches)
{
    if (batches->count < batches->capacity)
        return true;
    uint32_t capacity = 2 * batches->capacity + 4;
    struct trace_records **list =
        arena_allocate(batches->arena, capacity * sizeof(struct trace_records *));

    if (list == NULL) {
        store_note_loss(TRACE_LOSS_MEMORY, 0);
        return false;
    }
    for (uint32_t i = 0; i < batches->count; i++)
        list[i] = batches->segments[i];
    batches->segments = list;
    batches->capacity = capacity;
    return true;
}

static bool grow(struct batches *batches)
{
    uint32_t made = batches->thread->record_count, wanted = made / 8;
    struct {
        struct trace_records head;
        char first[ROOM_FOR_ONE];
    } contents = {.head = {.segment = batches->thread->segment, .first_id = made + 1}};

    wanted = wanted < SMALLEST_BATCH ? SMALLEST_BATCH : wanted;
    wanted = wanted > LARGEST_BATCH ? LARGEST_BATCH : wanted;
    contents.head.segment.type = TRACE_SEGMENT_RECORDS;
    struct trace_records *segment = make_room_in_list(batches)
                                        ? store_append(&contents.head.segment, sizeof contents,
                                                       sizeof contents.head + wanted * ROOM_FOR_ONE)
                                        : NULL;

    if (segment == NULL)
        return false;
    size_t capacity = (segment->segment.size - sizeof *segment) / ROOM_FOR_ONE;

    segment->waiting_offset = (uint32_t)(sizeof *segment + capacity * sizeof(struct trace_record));
    batches->segments[batches->count++] = segment;
    return true;
}

bool batches_add(struct batches *batches, struct node *node)
{
    if ((batches->count == 0 || !has_room(latest(batches))) && !grow(batches))
        return false;
    struct trace_records *segment = latest(batches);
    struct trace_record *record = records_of(segment) + segment->count;

    node->id = segment->first_id + segment->count;
    node->counters = &record->counters;
    if (node->parent != NULL && node->parent->children < CHILDREN_WITH_EVENTS)
        node->child_event = (node->parent->children++ << 2 | TRACE_EVENT_CHILD) >> 1;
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

void batches_add_waiting(struct batches *batches, uint32_t id, uint64_t ticks)
{
    uint32_t low = 0, high = batches->count;

    if (id == TRACE_ID_DROPPED) {
        batches->thread->outside.sum += (int64_t)ticks;
        return;
    }
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;

        *(batches->segments[middle]->first_id <= id ? &low : &high) = middle;
    }
    struct trace_records *segment = batches->segments[low];

    ((uint64_t *)((char *)segment + segment->waiting_offset))[id - segment->first_id] += ticks;
}

uint64_t batches_hash(const struct batches *batches, uint64_t hash)
{
    for (uint32_t i = 0; i < batches->count; i++)
        hash = trace_hash(hash, records_of(batches->segments[i]),
                          batches->segments[i]->count * sizeof(struct trace_record));
    return hash;
}
