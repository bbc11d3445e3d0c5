#include "runtime/coverage/blocks.h"

#include "runtime/process/process.h"
#include "runtime/process/slow_path.h"
#include "runtime/store/store.h"

enum {
    FIRST_SLOTS = 256,
    SMALLEST_SEGMENT = 30,
    LARGEST_SEGMENT = 4094,
    CHECKED_BY_EACH_NEW_THREAD = 8,
};

// Set in a slot's site once its library may be gone. The slot is used again if that comes back.
#define IN_DOUBT (UINT64_C(1) << 63)

struct block_counters {
    struct arena arena;
    struct block_counters *next;
    unsigned generation; // of the process: a forked child must not use its parent's
    uint32_t tid;        // of the thread that has them
    uint64_t unloads_seen;
    struct block_map *map;
    uint64_t used;
    bool trusts_libraries; // some slot that is not in doubt is outside the executable
    struct trace_coverage *segment;
    struct trace_block lost; // stands for those that the trace has no room for
};

THREAD_LOCAL struct hot_blocks hot_blocks;

// A list that only grows, and where in it the search for a thread that is gone has come to.
static struct block_counters *all_counters, *next_to_check;

static struct block_counters *if_current(struct block_counters *counters)
{
    return counters != NULL && counters->generation == process.generation ? counters : NULL;
}

static struct block_counters *inherit_counters(uint32_t tid)
{
    struct block_counters *counters = __atomic_load_n(&next_to_check, __ATOMIC_ACQUIRE);

    for (int checked = 0; checked < CHECKED_BY_EACH_NEW_THREAD; checked++) {
        if (if_current(counters) == NULL)
            counters = if_current(__atomic_load_n(&all_counters, __ATOMIC_ACQUIRE));
        if (counters == NULL)
            break;
        uint32_t owner = __atomic_load_n(&counters->tid, __ATOMIC_ACQUIRE);

        __atomic_store_n(&next_to_check, counters->next, __ATOMIC_RELEASE);
        if (system_thread_is_gone((int)owner) &&
            __atomic_compare_exchange_n(&counters->tid, &owner, tid, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_RELAXED))
            return counters;
        counters = counters->next;
    }
    return NULL;
}

static struct block_slot *free_slot(struct block_map *map, uintptr_t site)
{
    uint64_t index = blocks_hash(site & ~IN_DOUBT);

    while (map->slots[index & map->mask].site != 0)
        index++;
    return &map->slots[index & map->mask];
}

static bool grow_map(struct block_counters *counters)
{
    const struct block_map *old = counters->map;
    uint64_t size = old != NULL ? 2 * (old->mask + 1) : FIRST_SLOTS;
    struct block_map *map =
        arena_allocate(&counters->arena, sizeof *map + size * sizeof *map->slots);

    if (map == NULL)
        return false;
    map->mask = size - 1;
    for (uint64_t index = 0; old != NULL && index <= old->mask; index++) {
        if (old->slots[index].site != 0)
            *free_slot(map, old->slots[index].site) = old->slots[index];
    }
    counters->map = map;
    return true;
}

static struct block_counters *create_counters(uint32_t tid)
{
    struct arena arena = {0};
    struct block_counters *counters = arena_allocate(&arena, sizeof *counters);

    if (counters == NULL)
        return NULL;
    *counters = (struct block_counters){arena, .generation = process.generation, .tid = tid};
    if (!grow_map(counters)) {
        arena_release(&counters->arena);
        return NULL;
    }
    counters->next = __atomic_load_n(&all_counters, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&all_counters, &counters->next, counters, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
    return counters;
}

static void doubt_libraries(struct block_counters *counters)
{
    for (uint64_t index = 0; counters->trusts_libraries && index <= counters->map->mask; index++) {
        struct block_slot *slot = &counters->map->slots[index];

        if (slot->site != 0 && trace_block_module(slot->block->place) != EXECUTABLE_ID)
            slot->site |= IN_DOUBT;
    }
    counters->trusts_libraries = false;
}

static bool make_room(struct block_counters *counters)
{
    const struct trace_coverage *segment = counters->segment;
    size_t each = sizeof(struct trace_block);

    if (segment != NULL && sizeof *segment + (segment->count + 1) * each <= segment->segment.size)
        return true;
    uint64_t wanted = SMALLEST_SEGMENT + counters->used / 4;
    struct {
        struct trace_coverage head;
        struct trace_block first;
    } contents = {.head.segment.type = TRACE_SEGMENT_COVERAGE};

    wanted = wanted > LARGEST_SEGMENT ? LARGEST_SEGMENT : wanted;
    counters->segment =
        store_append(&contents.head.segment, sizeof contents, sizeof *segment + wanted * each);
    return counters->segment != NULL;
}

static struct trace_block *add_block(struct block_counters *counters, uint64_t place)
{
    if (!make_room(counters))
        return &counters->lost;
    struct trace_coverage *segment = counters->segment;
    struct trace_block *block = (struct trace_block *)(segment + 1) + segment->count;

    block->place = place;
    __atomic_store_n(&segment->count, segment->count + 1, __ATOMIC_RELEASE);
    return block;
}

static struct trace_block *find_block(struct block_counters *counters, uintptr_t site)
{
    uint16_t module = module_id(module_at(site));
    uint64_t place = trace_block_place(module, module_address(module, site));
    struct block_slot *slot;

    if (2 * counters->used > counters->map->mask && !grow_map(counters))
        return NULL;
    for (uint64_t index = blocks_hash(site);; index++) {
        slot = &counters->map->slots[index & counters->map->mask];
        if (slot->site == 0) {
            slot->block = add_block(counters, place);
            counters->used++;
            break;
        }
        if ((slot->site & ~IN_DOUBT) == site &&
            (slot->block->place == place || slot->block == &counters->lost))
            break;
    }
    slot->site = site;
    counters->trusts_libraries |= module != EXECUTABLE_ID;
    return slot->block;
}

static void count_slowly(const struct slow_path *pass, uintptr_t site)
{
    struct block_counters *counters = if_current(hot_blocks.counters);
    uint32_t tid = pass->thread->segment->tid;

    counters = counters != NULL ? counters : inherit_counters(tid);
    hot_blocks.counters = counters = counters != NULL ? counters : create_counters(tid);
    if (counters != NULL && counters->unloads_seen != pass->thread->unloads_seen) {
        counters->unloads_seen = pass->thread->unloads_seen;
        doubt_libraries(counters);
    }
    struct trace_block *block = counters != NULL ? find_block(counters, site) : NULL;

    if (block == NULL) {
        store_note_loss(TRACE_LOSS_MEMORY, 0);
        return;
    }
    block->count++;
    hot_blocks.map = counters->map;
    hot_blocks.epoch = pass->epoch;
}

void blocks_count(uintptr_t site)
{
    struct slow_path pass;

    if (mode_is_paused(hot_mode()) || !slow_path_try(&pass))
        return;
    hot_blocks.epoch = 0;
    if (!pass.thread->paused)
        count_slowly(&pass, site);
    slow_path_end(&pass);
}
