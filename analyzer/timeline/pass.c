#include "analyzer/timeline/pass.h"

#include "analyzer/base/progress.h"
#include "analyzer/base/search.h"

// Less time than this after a thread's last hook is taken to be running.
enum { LEAST_UNKNOWN_TAIL_NS = 50000 };

static void index_chunk(const struct pass *pass, const struct decoder *decoder, size_t index)
{
    struct chunk *chunks = pass->recording->file.chunks.items;
    struct chunk *chunk = &chunks[&pass->track->chunks[index] - chunks];
    uint64_t moments[] = {decoder->ticks, decoder->told_ticks, decoder->noted_ticks};

    chunk->latest_ticks = index > 0 ? chunk[-1].latest_ticks : 0;
    for (size_t each = 0; each < COUNT_OF(moments); each++) {
        if (moments[each] > chunk->latest_ticks)
            chunk->latest_ticks = moments[each];
    }
    chunk->told_ticks = decoder->told_ticks;
    chunk->is_restated_whole = decoder->is_restated_whole;
}

struct faults pass_over(const struct pass *pass, struct chunk_range range)
{
    const struct track *track = pass->track;
    struct recording *recording = pass->recording;
    struct decoder decoder = {.track = track,
                              .header = &recording->header,
                              .may_be_torn = recording->may_be_torn,
                              .listener = pass->listener,
                              .context = pass->context};
    size_t end = track->is_renumbered ? 0 : range.end;
    bool was_closed = recording->file.descriptor < 0, stops_early = range.end < track->chunk_count;
    struct units buffer = {0};

    decoder_begin(&decoder);
    if (range.first > 0)
        decoder_skip(&decoder);
    for (size_t index = range.first; index < end && !(pass->out && pass->out->error); index++) {
        if (!pass->out)
            progress_report("Reading the timeline", index, track->chunk_count);
        decoder_take(&decoder, &track->chunks[index],
                     chunk_read(&recording->file, &track->chunks[index], &buffer));
        if (!track->is_indexed)
            index_chunk(pass, &decoder, index);
    }
    struct faults faults = {decoder.is_damaged || track->is_renumbered, decoder_surplus(&decoder)};

    if (stops_early)
        decoder_skip(&decoder);
    decoder_finish(&decoder, stops_early || recording->is_cut || recording->file.is_damaged ||
                                 track->is_renumbered);
    if (was_closed)
        chunk_file_close(&recording->file);
    array_free(&buffer.all);
    return faults;
}

struct chunk_range chunks_between(const struct recording *recording, const struct track *track,
                                  int64_t since_ns, int64_t until_ns)
{
    const struct axis *axis = &recording->axis;
    const struct chunk *chunks = track->chunks;
    size_t count = track->chunk_count;

    if (!track->is_indexed || track->is_renumbered)
        return (struct chunk_range){0, count};

    size_t first = count_leading(chunks, count, axis_ns(axis, item->latest_ticks) < since_ns);
    size_t last = count_leading(chunks, count, axis_ns(axis, item->told_ticks) <= until_ns);

    // Only the chunk before is sure to have begun before the first moment.
    first -= first > 0;
    while (first > 0 && !chunks[first].is_restated_whole)
        first--;
    last = last > first ? last : first;
    return (struct chunk_range){first, last < count ? last + 1 : count};
}

bool waited_take_note(struct waited *waited, const struct trace_note_event *note)
{
    if (note->note != TRACE_NOTE_BLOCKED && note->note != TRACE_NOTE_PREEMPTED)
        return false;
    amount_add(note->note == TRACE_NOTE_BLOCKED ? &waited->blocked : &waited->preempted,
               amount_max(note->value, 0));
    return true;
}

// A wait is found by the hook that follows it. Under a minimum duration, its note is held back too.
bool notes_all_waits(const struct recording *recording, const struct track *track,
                     enum call_end how)
{
    const struct trace_header *header = &recording->header;

    if (!(header->probes & TRACE_PROBE_NOTED_WAITS) || !(header->probes & TRACE_PROBE_CPU))
        return false;
    return how != CALL_UNFINISHED || (header->timeline_min_ns == 0 &&
                                      ticks_to_ns(header, track->tail) < LEAST_UNKNOWN_TAIL_NS);
}
