// A trace only grows, so each record and row of a snapshot is in the same place in a later copy.
#include "analyzer/load/span.h"

#include "analyzer/load/closing.h"
#include "analyzer/read/image_reader.h"
#include "analyzer/read/sampled_images.h"
#include "trace_control.h"

enum { LATENESS_NS = 10000000 };

// Live bytes can fall, but no metric can be negative.
struct shrinkage {
    struct map by_path; // of indexes in `bytes`
    ARRAY(int64_t) bytes;
};

static void reduce(uint64_t *count, uint64_t earlier)
{
    *count = amount_between(earlier, *count);
}

static void subtract_counters(struct trace_counters *counters, const struct trace_counters *earlier)
{
    reduce(&counters->calls, earlier->calls);
    counters->self = amount_difference(counters->self, earlier->self);
    counters->sum = amount_difference(counters->sum, earlier->sum);
}

static bool subtract_records(struct image_thread *thread, const struct image_thread *earlier)
{
    if (earlier->records.count > thread->records.count)
        return false;
    for (size_t index = 0; index < earlier->records.count; index++) {
        struct trace_record *record = &thread->records.items[index];
        const struct trace_record *was = &earlier->records.items[index];

        if (record->callee != was->callee || record->call_site != was->call_site ||
            record->parent != was->parent)
            return false;
        subtract_counters(&record->counters, &was->counters);
        thread_add_waiting(thread, index + 1, -thread_waiting(earlier, index));
    }
    return true;
}

static void subtract_fields(struct trace_thread *fields, const struct trace_thread *earlier)
{
    fields->start_ticks = earlier->last_ticks;
    subtract_counters(&fields->outside, &earlier->outside);
    subtract_counters(&fields->dropped, &earlier->dropped);
    reduce(&fields->cpu_ns, earlier->cpu_ns);
    reduce(&fields->samples, earlier->samples);
    reduce(&fields->sampled_overhead, earlier->sampled_overhead);
    reduce(&fields->paused, earlier->paused);
    reduce(&fields->preempted, earlier->preempted);
    reduce(&fields->paused_cpu_ns, earlier->paused_cpu_ns);
}

// By record id, from 0: a hash of its call path, which is the same in every thread.
static uint64_t *hash_paths(const struct image_thread *thread)
{
    uint64_t *hashes = memory_allocate(thread->records.count + 1, sizeof *hashes);

    for (size_t id = 1; id <= thread->records.count; id++) {
        const struct trace_record *record = &thread->records.items[id - 1];
        uint64_t hash = id_is_record(record->parent) ? hashes[record->parent] : TRACE_HASH_SEED;

        hash = trace_hash_word(trace_hash_word(hash, record->callee), record->call_site);
        hashes[id] =
            trace_hash_word(hash, map_pair(record->callee_module, record->call_site_module));
    }
    return hashes;
}

static int64_t *shrinkage_at(struct shrinkage *shrinkage, const uint64_t *hashes,
                             const struct trace_row *row)
{
    uint32_t index =
        map_find_or_append(&shrinkage->by_path, id_is_record(row->record) ? hashes[row->record] : 0,
                           row->subject, &shrinkage->bytes, 0);

    return &shrinkage->bytes.items[index];
}

static void subtract_rows(struct image_thread *thread, const struct image_thread *earlier,
                          struct shrinkage *shrinkage)
{
    uint64_t *hashes = earlier->rows.count > 0 ? hash_paths(thread) : NULL;
    size_t next = 0;

    array_each(item, &thread->rows) {
        while (next < earlier->rows.count && earlier->rows.items[next].offset < item->offset)
            next++;
        if (next == earlier->rows.count || earlier->rows.items[next].offset != item->offset)
            continue;

        struct trace_row *row = &item->fields;
        const struct trace_row *was = &earlier->rows.items[next].fields;

        if (row->kind == TRACE_ROW_EVENT_TOTALS) {
            reduce(&row->event_totals.overhead, was->event_totals.overhead);
            reduce(&row->event_totals.enabled_ns, was->event_totals.enabled_ns);
            reduce(&row->event_totals.running_ns, was->event_totals.running_ns);
            reduce(&row->event_totals.missed_ns, was->event_totals.missed_ns);
            reduce(&row->event_totals.unplaced, was->event_totals.unplaced);
            continue;
        }
        if (row->kind != TRACE_ROW_HEAP) { // an event's two values lie where a wait's do
            reduce(&row->wait.count, was->wait.count);
            reduce(&row->wait.ns, was->wait.ns);
            continue;
        }
        amount_add(shrinkage_at(shrinkage, hashes, row),
                   amount_between(row->heap.live_bytes, was->heap.live_bytes));
        reduce(&row->heap.count, was->heap.count);
        reduce(&row->heap.bytes, was->heap.bytes);
        reduce(&row->heap.live_bytes, was->heap.live_bytes);
    }
    free(hashes);
}

// In a pool of threads, one's gain on a path is often another's loss.
static void settle_rows(struct image_thread *thread, struct shrinkage *shrinkage)
{
    uint64_t *hashes = thread->rows.count > 0 ? hash_paths(thread) : NULL;
    size_t kept = 0;

    array_each(item, &thread->rows) {
        struct trace_row *row = &item->fields;
        bool is_heap = row->kind == TRACE_ROW_HEAP;

        if (is_heap) {
            int64_t *shrunk = shrinkage_at(shrinkage, hashes, row);
            int64_t common = amount_min(*shrunk, (int64_t)row->heap.live_bytes);

            *shrunk -= common;
            row->heap = (struct trace_heap_values){.count = row->heap.count,
                                                   .bytes = row->heap.bytes,
                                                   .live_bytes = row->heap.live_bytes - common};
        }
        if (row->kind == TRACE_ROW_EVENT_TOTALS ||
            (is_heap ? row->heap.count || row->heap.live_bytes : row->wait.count || row->wait.ns))
            thread->rows.items[kept++] = *item;
    }
    thread->rows.count = kept;
    free(hashes);
}

static void warn_of_shrinkage(struct profile *profile, const struct image *image,
                              const struct shrinkage *shrinkage)
{
    int64_t total = 0;

    array_each(bytes, &shrinkage->bytes)
        amount_add(&total, *bytes);
    if (total > 0)
        profile_warn(profile,
                     "In pid %u, some call paths have %s fewer live bytes than at the span's "
                     "start. live_bytes shows only those that have more; cprof diff "
                     "--metric live_bytes on the two snapshots shows both.",
                     image->file.header.pid, readable_count(total).text);
}

// A thread takes its samples, and notes its CPU time, only at a hook. One that was in a long call
// at the snapshot brings those into the span, which shows where they are more than the span holds.
static void warn_of_late_threads(struct profile *profile, const struct image *image)
{
    const struct trace_header *header = &image->file.header;
    int64_t wall_ns = ticks_to_ns(header, amount_between(header->start_ticks, header->last_ticks));

    array_each(thread, &image->threads) {
        if (amount_of_unsigned(thread->fields.cpu_ns) > amount_sum(wall_ns, LATENESS_NS))
            profile_warn(profile,
                         "In pid %u, a thread was in a long call at the snapshot, so some of its "
                         "earlier CPU time%s in this span.",
                         header->pid,
                         header->timing == TRACE_TIMING_SAMPLES || image_is_light(image)
                             ? " and samples are"
                             : " is");
    }
}

enum { BY_NUMBER, BY_RECORDS, BY_SAMPLED_TID };

// A thread of the program reads its own CPU clock only now and then, so at a snapshot the sampler
// outside knows more. This is the CPU time that the thread had yet to note.
static int64_t unnoted_cpu_ns(const struct image *earlier, const struct map *index,
                              const struct image_thread *thread)
{
    uint32_t sampled = map_find(index, thread->fields.tid, BY_SAMPLED_TID);

    if (sampled == MAP_ABSENT || !thread_is_open(thread))
        return 0;
    return amount_between(thread->fields.cpu_ns, earlier->threads.items[sampled].fields.cpu_ns);
}

// Of a group's threads, the first has the records.
static uint32_t *slot_of_records(struct map *map, const struct image_thread *thread)
{
    return map_slot(map, thread->group != 0 ? thread->group : thread->fields.segment.thread,
                    BY_RECORDS);
}

// Threads that did nothing in the span go.
static bool subtract_threads(struct image *image, const struct image *earlier,
                             struct shrinkage *shrinkage)
{
    struct map by_number = {0};
    size_t kept = 0;
    bool matches = true;

    for (size_t index = earlier->threads.count; index-- > 0;) {
        const struct image_thread *thread = &earlier->threads.items[index];

        *map_slot(&by_number, thread->fields.segment.thread, BY_NUMBER) = index;
        *slot_of_records(&by_number, thread) = index;
        if (thread->fields.flags & TRACE_THREAD_OF_SAMPLER && thread_is_open(thread))
            *map_slot(&by_number, thread->fields.tid, BY_SAMPLED_TID) = index;
    }
    array_each(thread, &image->threads) {
        uint32_t index = map_find(&by_number, thread->fields.segment.thread, BY_NUMBER);
        const struct image_thread *was =
            index == MAP_ABSENT ? NULL : &earlier->threads.items[index];
        uint32_t *holder = slot_of_records(&by_number, thread);

        if (*holder != MAP_ABSENT) {
            matches &= subtract_records(thread, &earlier->threads.items[*holder]);
            subtract_rows(thread, &earlier->threads.items[*holder], shrinkage);
            *holder = MAP_ABSENT;
        }
        if (was)
            subtract_fields(&thread->fields, &was->fields);
        if (was && image_is_light(image)) {
            reduce(&thread->fields.paused_ticks, was->fields.paused_ticks);
            reduce(&thread->fields.cpu_ns, unnoted_cpu_ns(earlier, &by_number, was));
        }
        if (was && !thread_is_open(was) && thread->fields.last_ticks == was->fields.last_ticks)
            image_thread_free(thread);
        else
            image->threads.items[kept++] = *thread;
    }
    image->threads.count = kept;
    map_free(&by_number);
    return matches;
}

static void subtract_gauges(struct image *image, const struct image *earlier)
{
    struct map by_name = {0};

    array_each(gauge, &earlier->gauges)
        *map_slot(&by_name, gauge->name, 0) = gauge - earlier->gauges.items;
    array_each(gauge, &image->gauges) {
        uint32_t index = map_find(&by_name, gauge->name, 0);

        if (index != MAP_ABSENT)
            reduce(&gauge->count, earlier->gauges.items[index].count);
    }
    map_free(&by_name);
}

static void subtract_process(struct image *image, uint64_t end, const struct image *earlier)
{
    struct trace_header *header = &image->file.header;
    uint64_t start = image_end_ticks(earlier), paused = trace_paused_ticks(image->pause, end);

    reduce(&paused, trace_paused_ticks(earlier->pause, start));
    image->pause = paused << 1;
    header->start_unix_ns = ticks_to_unix_ns(header, start);
    header->start_ticks = start;
    header->last_ticks = end;
    reduce(&header->dropped_calls, earlier->file.header.dropped_calls);
    header->lost_children =
        amount_between(earlier->file.header.lost_children, header->lost_children);
}

// Whatever it has lost would be counted in the span.
static bool is_whole(const struct image *image)
{
    const struct image_damage *damage = &image->damage;

    return !image->file.header_is_bad && !damage->cut_at && !damage->read_error &&
           !damage->bad_bytes && !damage->bad_threads && !damage->lost_records &&
           !damage->lost_rows;
}

static bool subtract_image(struct image *image, struct image *earlier, struct profile *profile)
{
    struct shrinkage shrinkage = {0};
    uint64_t end = image_end_ticks(image);

    image_close_threads(earlier);
    image_close_threads(image);

    bool success = subtract_threads(image, earlier, &shrinkage);

    if (success) {
        array_each(thread, &image->threads)
            settle_rows(thread, &shrinkage);
        warn_of_shrinkage(profile, image, &shrinkage);
        subtract_gauges(image, earlier);
        subtract_process(image, end, earlier);
        warn_of_late_threads(profile, image);
    }
    map_free(&shrinkage.by_path);
    array_free(&shrinkage.bytes);
    return success;
}

bool span_subtract(struct image *image, const char *earlier_path, struct profile *profile,
                   struct error *error)
{
    struct image earlier;

    if (!image_read(&earlier, earlier_path, error))
        return false;

    bool success = is_whole(&earlier) && subtract_image(image, &earlier, profile);

    array_each(sampled, &image->sampled) {
        struct image *was = image_find_sampled(&earlier, sampled->number);

        success =
            success && (!was || was->threads.count == 0 || subtract_image(sampled, was, profile));
    }
    image_free(&earlier);
    return success || error_set(error,
                                "%s or its later copy is damaged, so the two cannot be "
                                "subtracted.",
                                earlier_path);
}
