#include "analyzer/timeline/track.h"

#include "analyzer/base/search.h"
#include "analyzer/model/profile.h"

// A chain of tail calls has at most 64 open at once, so the last of those ends at its jump.
enum { MOST_NESTED_JUMPS = 63 };

void track_find_chunks(struct track *track, const struct chunk_file *file, uint32_t number)
{
    const struct chunk *chunks = file->chunks.items;
    size_t first = count_leading(chunks, file->chunks.count, item->thread < number);

    track->chunk_count = count_leading(chunks, file->chunks.count, item->thread <= number) - first;
    track->chunks = track->chunk_count ? &chunks[first] : NULL;
}

static bool has_place(const struct track_record *record)
{
    return !(record->flags & TRACE_RECORD_STAND_IN) && record->parent != RECORD_LOST;
}

// A counting sort by parent. Filling backwards leaves each `first_child` at its first.
static void list_children(struct track *track)
{
    struct track_record *records = track->records;

    track->children = memory_allocate(track->record_count, sizeof *track->children);
    for (uint32_t id = 1; id <= track->record_count; id++) {
        if (has_place(&records[id]))
            records[records[id].parent].first_child++;
    }
    for (uint32_t id = 1; id <= track->record_count + 1; id++)
        records[id].first_child += records[id - 1].first_child;
    for (uint32_t id = track->record_count; id > 0; id--) {
        if (has_place(&records[id]))
            track->children[--records[records[id].parent].first_child] = id;
    }
}

// An open call's duration comes from the tree's totals, which folding and shortening disturb.
static void judge_open_durations(struct track *track)
{
    bool is_shortened = false;

    for (uint32_t id = 1; id <= track->record_count; id++)
        is_shortened |= track->records[id].flags & (TRACE_RECORD_SHORTENED | TRACE_RECORD_STAND_IN);
    for (uint32_t id = 1; id <= track->record_count; id++) {
        uint32_t context = track->records[id].context;

        if (!(track->records[id].flags & TRACE_RECORD_PAUSED))
            track->records[context].open_is_exact = context == id && !is_shortened;
    }
    for (uint32_t id = 1; id <= track->record_count; id++) {
        struct track_record *record = &track->records[id];

        if (record->flags & TRACE_RECORD_PAUSED)
            record->open_is_exact = track->records[record->context].open_is_exact;
    }
}

static int64_t current_self(const struct track *track, const struct image_thread *thread)
{
    return track->current ? thread->records.items[track->current - 1].counters.self : 0;
}

void track_begin(struct track *track, const struct image *image, const struct image_thread *thread,
                 const struct chunk_file *file)
{
    const struct trace_thread *fields = &thread->fields;

    *track = (struct track){
        .records = memory_allocate(thread->records.count + 2, sizeof *track->records),
        .record_count = thread->records.count,
        .start_ticks = fields->start_ticks,
        .last_hook_ticks = fields->last_ticks,
        .current = fields->current <= thread->records.count ? fields->current : 0,
        .has_ended = fields->flags & TRACE_THREAD_ENDED,
        .is_in_pause = fields->flags & TRACE_THREAD_IN_PAUSE,
        .nests_tail_calls = image->file.header.flags & TRACE_PROCESS_NESTS_TAIL_CALLS,
        // A running thread's newest records are left out, which renumbers none.
        .is_renumbered = !image->file.live && thread->records.count + 1 != thread->next_id,
    };
    track->tail = current_self(track, thread);
    track_find_chunks(track, file, fields->segment.thread);
    for (uint32_t index = 0; index < track->record_count; index++) {
        const struct trace_record *record = &thread->records.items[index];

        track->records[index + 1] = (struct track_record){.context = record->context,
                                                          .parent = record->parent,
                                                          .flags = record->flags,
                                                          .open = record->counters.sum};
        if (record->flags & TRACE_RECORD_TAIL && id_is_record(record->parent))
            track->records[record->parent].has_tail_callee = true;
    }
    list_children(track);
    judge_open_durations(track);
}

// Merging has added the open calls' time to the counters, so that is the difference.
void track_complete(struct track *track, const struct image_thread *thread)
{
    track->thread = thread->merged;
    track->end_ticks = thread->fields.last_ticks;
    track->tail = amount_difference(current_self(track, thread), track->tail);
    track->records[0].path = NONE;
    for (uint32_t index = 0; index < track->record_count; index++) {
        const struct trace_record *merged = &thread->records.items[index];
        struct track_record *record = &track->records[index + 1];

        record->is_call = !(merged->flags & (TRACE_RECORD_SAMPLE | TRACE_RECORD_STAND_IN));
        record->path = record->is_call ? thread->paths[index] : NONE;
        record->flags |= merged->flags & RECORD_RELAYED;
        record->caller = merged->parent;
        record->calls = amount_of_unsigned(merged->counters.calls);
        record->self = merged->counters.self;
        record->open = amount_max(amount_difference(merged->counters.sum, record->open), 0);
    }
}

bool track_cuts_calls(const struct track *track, const struct track_record *record, uint32_t jumps)
{
    return record->flags & TRACE_RECORD_JUMPS_OUT ||
           (track->records[record->context].has_tail_callee &&
            (!track->nests_tail_calls || jumps >= MOST_NESTED_JUMPS));
}

void track_free(struct track *track)
{
    free(track->records);
    free(track->children);
}
