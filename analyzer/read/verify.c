#include "analyzer/read/verify.h"

#include "analyzer/base/amount.h"
#include "analyzer/base/search.h"

// Records are kept or left out in order, and move down over those left out.
struct renumbering {
    struct image_thread *thread;
    size_t read_count;
    uint32_t *new_ids; // by the index at which a record was read; 0 if it is not kept
    uint32_t kept;
};

static size_t range_end(const struct renumbering *renumbering, size_t range)
{
    const struct image_thread *thread = renumbering->thread;

    return range + 1 < thread->ranges.count ? thread->ranges.items[range + 1].first_index
                                            : renumbering->read_count;
}

static uint32_t new_id(const struct renumbering *renumbering, uint32_t id)
{
    const struct record_range *ranges = renumbering->thread->ranges.items;
    size_t started = count_leading(ranges, renumbering->thread->ranges.count, item->first_id <= id);

    if (started == 0)
        return RECORD_LOST;

    size_t index = (size_t)ranges[started - 1].first_index + (id - ranges[started - 1].first_id);

    if (index >= range_end(renumbering, started - 1) || renumbering->new_ids[index] == 0)
        return RECORD_LOST;
    return renumbering->new_ids[index];
}

// The kept record with this new id, if others may name it as their parent or context.
static const struct trace_record *context_at(const struct renumbering *renumbering, uint32_t id)
{
    const struct trace_record *record = &renumbering->thread->records.items[id - 1];

    return record->context == id ? record : NULL;
}

static bool is_sample(const struct trace_record *record)
{
    return record->flags & TRACE_RECORD_SAMPLE;
}

static bool can_be_parent(const struct trace_record *parent, const struct trace_record *child)
{
    return parent && (!is_sample(parent) || is_sample(child));
}

// Rewrites the links of the record that the file numbers `id`. False if they make no sense.
static bool relink(const struct renumbering *renumbering, struct trace_record *record, uint32_t id)
{
    if (record->parent >= id || record->context > id || record->context == 0)
        return false;
    if (record->flags & TRACE_RECORD_STAND_IN &&
        (record->parent != 0 || record->context != id || record->counters.calls != 0))
        return false;

    if (is_sample(record) && (record->context != id || record->counters.calls != 0 ||
                              record->flags & TRACE_RECORD_STAND_IN))
        return false;

    if (record->parent != 0) {
        record->parent = new_id(renumbering, record->parent);
        if (record->parent != RECORD_LOST &&
            !can_be_parent(context_at(renumbering, record->parent), record))
            return false;
    }
    record->context = new_id(renumbering, record->context);
    if (record->context == RECORD_LOST) { // as it is for the record itself, not yet kept
        record->context = renumbering->kept + 1;
        return true;
    }

    const struct trace_record *context = context_at(renumbering, record->context);

    return context && !is_sample(context) && context->callee == record->callee &&
           !((context->flags ^ record->flags) & TRACE_RECORD_NAMED);
}

// Without a seal, this is all that can be asked of the figures.
static bool is_plausible(const struct image *image, const struct image_thread *thread,
                         const struct trace_counters *counters)
{
    const struct trace_thread *fields = &thread->fields;
    int64_t lifetime =
        amount_sum(amount_between(fields->start_ticks, fields->last_ticks), thread->earlier_ticks);
    bool lifetime_is_known = !image->file.live && fields->segment.size != 0 &&
                             image->file.header.timing == TRACE_TIMING_CYCLES;

    return counters->calls <= INT64_MAX &&
           (!lifetime_is_known || counters->self / 2 <= amount_sum(lifetime, INT32_MAX));
}

// No seal covers a record's waiting, but it is no longer than its thread's life.
static int64_t plausible_waiting(struct image *image, const struct image_thread *thread,
                                 size_t index)
{
    int64_t waiting = thread_waiting(thread, index);

    if (waiting >= 0 && is_plausible(image, thread, &(struct trace_counters){.self = waiting}))
        return waiting;
    image->damage.bad_bytes += sizeof waiting;
    return 0;
}

static bool has_modules(const struct image *image, const struct trace_record *record)
{
    uint16_t ids[] = {record->callee_module, record->call_site_module, record->hook_site_module};

    for (size_t index = 0; index < COUNT_OF(ids); index++) {
        if (ids[index] != 0 && image_find_module(image, ids[index]) == MAP_ABSENT)
            return false;
    }
    return true;
}

static bool has_name(const struct image *image, const struct trace_record *record)
{
    return !(record->flags & TRACE_RECORD_NAMED) || image_find_name(image, record->callee);
}

static void keep_range(struct image *image, struct renumbering *renumbering, size_t range)
{
    struct image_thread *thread = renumbering->thread;
    struct record_range start = thread->ranges.items[range];

    for (size_t index = start.first_index; index < range_end(renumbering, range); index++) {
        struct trace_record record = thread->records.items[index];

        // For a moment during a tail call, a pair's count may be one too low.
        if (image_is_light(image) && (int64_t)record.counters.calls < 0)
            record.counters.calls = 0;
        if (!relink(renumbering, &record, start.first_id + (index - start.first_index)) ||
            !is_plausible(image, thread, &record.counters))
            continue;
        if (!has_modules(image, &record))
            image->damage.lost_modules = true;
        if (!has_name(image, &record))
            image->damage.lost_names = true;
        if (renumbering->kept < thread->waiting.count)
            thread->waiting.items[renumbering->kept] = plausible_waiting(image, thread, index);
        thread->records.items[renumbering->kept] = record;
        renumbering->new_ids[index] = ++renumbering->kept;
    }
}

// Rows have no seal. Their values are words that only damage makes larger than INT64_MAX.
static bool is_plausible_row(const struct trace_row *row)
{
    const struct trace_heap_values *heap = &row->heap;

    return row->kind != 0 && (heap->count | heap->bytes | heap->live_bytes | heap->peak_bytes |
                              heap->lost_bytes) <= INT64_MAX;
}

// A live thread's newest rows may name records that were not there when those were read.
static void keep_whole_rows(struct image *image, const struct renumbering *renumbering)
{
    struct image_thread *thread = renumbering->thread;
    size_t kept = 0;

    array_each(row, &thread->rows) {
        uint32_t *record = &row->fields.record;
        bool is_plausible = is_plausible_row(&row->fields);

        if (*record != TRACE_ID_OUTSIDE && *record != TRACE_ID_DROPPED)
            *record = new_id(renumbering, *record);
        if (is_plausible && (*record != RECORD_LOST || !image->file.live))
            thread->rows.items[kept++] = *row;
        if (!image->file.live && (!is_plausible || *record == RECORD_LOST))
            image->damage.lost_rows++;
    }
    thread->rows.count = kept;
}

static void keep_whole_records(struct image *image, struct image_thread *thread)
{
    struct renumbering renumbering = {
        .thread = thread,
        .read_count = thread->records.count,
        .new_ids = memory_allocate(thread->records.count, sizeof(uint32_t)),
    };
    uint32_t *current = &thread->fields.current;

    for (size_t range = 0; range < thread->ranges.count; range++)
        keep_range(image, &renumbering, range);
    if (*current != TRACE_ID_OUTSIDE && *current != TRACE_ID_DROPPED) {
        *current = new_id(&renumbering, *current);
        if (*current == RECORD_LOST)
            *current = TRACE_ID_OUTSIDE;
    }
    keep_whole_rows(image, &renumbering);
    thread->records.count = renumbering.kept;
    if (thread->waiting.count > renumbering.kept)
        thread->waiting.count = renumbering.kept;
    free(renumbering.new_ids);
}

// A live thread's newest records may need a module or a name that was logged after the length was
// read.
static void forget_records_from_the_future(const struct image *image, struct image_thread *thread)
{
    for (size_t index = 0; index < thread->records.count; index++) {
        if (!has_modules(image, &thread->records.items[index]) ||
            !has_name(image, &thread->records.items[index]))
            thread->records.count = index;
    }
    while (thread->ranges.count && array_last(&thread->ranges).first_index >= thread->records.count)
        thread->ranges.count--;
}

// With records missing, the seal says nothing about those that remain.
static bool breaks_seal(const struct image_thread *thread)
{
    size_t sealed = thread->fields.flags & TRACE_THREAD_TAKEN_OVER ? 0 : thread->records.count;
    uint64_t hash =
        trace_hash(thread->hash, thread->records.items, sealed * sizeof *thread->records.items);

    return thread->fields.seal != 0 && thread->records.count >= thread->fields.record_count &&
           thread->fields.seal != trace_seal(hash);
}

// Returns whether to keep the thread.
static bool verify_thread(struct image *image, struct image_thread *thread)
{
    if (trace_file_may_be_changing(&image->file)) {
        forget_records_from_the_future(image, thread);
        keep_whole_records(image, thread);
        return true;
    }
    if (breaks_seal(thread)) {
        image->damage.bad_threads++;
        return false;
    }

    int64_t published = amount_max(thread->fields.record_count, (int64_t)thread->next_id - 1);

    keep_whole_records(image, thread);
    image->damage.lost_records += published - thread->records.count;
    return true;
}

void verify_threads(struct image *image)
{
    size_t kept = 0;

    array_each(thread, &image->threads) {
        bool keep = verify_thread(image, thread);

        array_free(&thread->ranges);
        if (keep)
            image->threads.items[kept++] = *thread;
        else
            image_thread_free(thread);
    }
    image->threads.count = kept;
}
