#include "analyzer/load/repair.h"

#include "analyzer/base/amount.h"
#include "analyzer/resolve/inlining.h"

// Far more than compilers inline; it keeps the work linear whatever a file says.
enum { MOST_PARENTS_PASSED = 256 };

static struct trace_record *record_at(const struct image_thread *thread, uint32_t id)
{
    return &thread->records.items[id - 1];
}

static void add_duration(struct trace_counters *counters, int64_t duration)
{
    amount_add(&counters->sum, duration);
    counters->min = amount_min(counters->min, duration);
    counters->max = amount_max(counters->max, duration);
}

// By id: the self time of each context and all below it.
static int64_t *tree_totals(const struct image_thread *thread)
{
    int64_t *totals = memory_allocate(thread->records.count + 1, sizeof *totals);

    for (uint32_t id = thread->records.count; id > 0; id--) {
        const struct trace_record *record = record_at(thread, id);

        amount_add(&totals[record->context], record->counters.self);
        if (record->context == id && id_is_record(record->parent))
            amount_add(&totals[record->parent], totals[id]);
    }
    return totals;
}

// By id: the part of its total that came after its calls ended in a jump to another function.
static int64_t *totals_after_jumps(const struct image_thread *thread, const int64_t *totals)
{
    int64_t *parts = memory_allocate(thread->records.count + 1, sizeof *parts);

    for (uint32_t id = 1; id <= thread->records.count; id++) {
        const struct trace_record *record = record_at(thread, id);

        if (record->flags & TRACE_RECORD_TAIL && id_is_record(record->parent))
            amount_add(&parts[record->parent], totals[id]);
    }
    return parts;
}

// By id of a context: the record of its outermost calls that were entered in a pause, or 0.
static uint32_t *uncounted_records(const struct image_thread *thread)
{
    uint32_t *ids = memory_allocate(thread->records.count + 1, sizeof *ids);

    for (uint32_t id = 1; id <= thread->records.count; id++) {
        const struct trace_record *record = record_at(thread, id);
        const struct trace_record *context = record_at(thread, record->context);

        if (record->flags & TRACE_RECORD_PAUSED && record->parent == context->parent)
            ids[record->context] = id;
    }
    return ids;
}

void repair_open_calls(const struct trace_header *header, struct image_thread *thread,
                       uint64_t end_ticks, int64_t paused_ticks)
{
    struct trace_thread *fields = &thread->fields;
    int64_t tail = amount_between(fields->last_ticks, end_ticks);

    fields->last_ticks += tail;
    tail -= amount_min(paused_ticks, tail);
    if (!id_is_record(fields->current)) {
        bool is_dropped = fields->current == TRACE_ID_DROPPED;

        amount_add(is_dropped ? &fields->dropped.self : &fields->outside.self, tail);
        return;
    }

    struct trace_record *current = record_at(thread, fields->current);

    amount_add(&current->counters.self, tail);

    int64_t *totals = tree_totals(thread);
    int64_t *after_jumps = totals_after_jumps(thread, totals);
    uint32_t *uncounted = uncounted_records(thread);
    bool ends_at_jumps = !(header->flags & TRACE_PROCESS_NESTS_TAIL_CALLS), has_jumped = false;

    for (uint32_t id = current->context; id_is_record(id); id = record_at(thread, id)->parent) {
        struct trace_counters *counters = &record_at(thread, id)->counters;
        int64_t duration = amount_difference(
            totals[id], amount_sum(counters->sum, ends_at_jumps ? after_jumps[id] : 0));

        if (uncounted[id] != 0) {
            struct trace_counters *parts = &record_at(thread, uncounted[id])->counters;

            duration = amount_difference(duration, parts->sum);
            counters = parts->min > parts->max ? parts : counters;
        }
        bool began_in_last_pause = fields->flags & TRACE_THREAD_IN_PAUSE && duration == tail;

        // The tree also holds what was called back after earlier calls had jumped out.
        bool is_unknown =
            record_at(thread, id)->flags & TRACE_RECORD_JUMPS_OUT && counters->calls > 1;

        // Where paths were shortened, the tree may hold less than the calls that ended.
        if (duration >= 0 && !has_jumped && !began_in_last_pause && !is_unknown)
            add_duration(counters, duration);
        has_jumped = ends_at_jumps && record_at(thread, id)->flags & TRACE_RECORD_TAIL;
    }
    free(uncounted);
    free(after_jumps);
    free(totals);
}

static bool is_inlined(const struct image_thread *thread, uint32_t id)
{
    return id_is_record(id) &&
           (record_at(thread, id)->flags & (TRACE_RECORD_INLINED | TRACE_RECORD_NAMED)) ==
               TRACE_RECORD_INLINED;
}

uint32_t native_record(const struct image_thread *thread, uint32_t id)
{
    for (int step = 0; id_is_record(id) && record_at(thread, id)->flags & TRACE_RECORD_NAMED;
         step++)
        id = step < MOST_PARENTS_PASSED ? record_at(thread, id)->parent : RECORD_LOST;
    return id;
}

// A call moves only if the parents passed over are proven dead and the one reached is proven right.
// A region is judged by the function that it is in, and no call is moved out of one.
static uint32_t true_parent(const struct image_thread *thread, struct resolver *resolver,
                            const uint32_t *hook_places, struct map *known,
                            const struct trace_record *record, struct origin origin)
{
    uint32_t parent = record->parent;

    for (int step = 0; origin.place != NONE && step < MOST_PARENTS_PASSED && id_is_record(parent);
         step++) {
        uint32_t native = native_record(thread, parent);
        enum standing standing = id_is_record(native) ? inlining_standing(resolver, known, origin,
                                                                          hook_places[native - 1])
                                                      : STANDING_UNKNOWN;

        if (standing == STANDING_CALLER)
            return parent;
        if (standing != STANDING_DEAD || !is_inlined(thread, parent))
            break;
        parent = record_at(thread, parent)->parent;
    }
    return record->parent;
}

// gcc 14 for aarch64 may start an inlined function's range after its entry hook. The hook then
// seems to be that of the function around it, and its chain says nothing of where the call is made.
static bool has_hook_in_parents_range(const struct image_thread *thread,
                                      const struct resolver *resolver, const uint32_t *hook_places,
                                      uint32_t id)
{
    const struct trace_record *record = record_at(thread, id);
    const struct place *own = &resolver->places.items[hook_places[id - 1]];
    const struct place *parents = &resolver->places.items[hook_places[record->parent - 1]];

    return record->callee != record_at(thread, record->parent)->callee &&
           own->module == parents->module && own->frame_count > 1 && parents->frame_count > 1 &&
           own->frames[0].instance == parents->frames[0].instance;
}

// The runtime timed the dead calls as if the moved ones had run inside them.
static void move_call(struct image_thread *thread, struct trace_record *record, uint32_t parent)
{
    for (; record->parent != parent; record->parent = record_at(thread, record->parent)->parent) {
        struct trace_counters *dead = &record_at(thread, record->parent)->counters;

        dead->sum = amount_difference(dead->sum, record->counters.sum);
    }
}

// Where calls are timed, a place has time only if a handler there caught an exception while an
// inlined call was on top. The time is that of the call that holds the place.
static void move_handler_time(struct image_thread *thread, uint32_t id, uint32_t owner)
{
    struct trace_record *place = record_at(thread, id);
    uint32_t parent = place->parent;

    place->counters.sum = place->counters.self;
    move_call(thread, place, owner);
    place->parent = parent;
    amount_add(&record_at(thread, owner)->counters.self, place->counters.self);
    place->counters.self = 0;
    thread_add_waiting(thread, owner, thread_waiting(thread, id - 1));
}

void repair_parents(struct image_thread *thread, struct resolver *resolver,
                    const uint32_t *hook_places, struct map *known)
{
    bool is_timed = resolver->image->file.header.timing == TRACE_TIMING_CYCLES;

    for (uint32_t id = 1; id <= thread->records.count; id++) {
        struct trace_record *record = record_at(thread, id);
        bool is_place = record->flags & TRACE_RECORD_SAMPLE;

        if (is_place ? !is_timed || record->counters.self == 0 || !id_is_record(record->parent)
                     : !is_inlined(thread, record->parent) ||
                           has_hook_in_parents_range(thread, resolver, hook_places, id))
            continue;

        struct origin origin = is_place
                                   ? (struct origin){resolver_sample_place(resolver, record), 0}
                                   : resolver_origin(resolver, record, hook_places[id - 1]);
        uint32_t parent = true_parent(thread, resolver, hook_places, known, record, origin);

        if (is_place)
            move_handler_time(thread, id, parent);
        else
            move_call(thread, record, parent);
    }
}
