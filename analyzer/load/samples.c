#include "analyzer/load/samples.h"

#include "analyzer/load/event_rows.h"
#include "analyzer/load/sample_frames.h"

static bool has_weight(struct thread_merge *work, uint32_t index)
{
    const struct trace_record *record = &work->source->records.items[index];

    return record->flags & TRACE_RECORD_SAMPLE && work->is_needed[index] &&
           (merge_weight(work, record->counters.self) > 0 || merge_has_events(work, index));
}

static void add_sample(struct sample_frames *frames, uint32_t index)
{
    struct thread_merge *work = frames->work;
    int64_t self = work->source->records.items[index].counters.self;

    if (frames->items[index].is_in_hook) {
        merge_add_overhead(work, self);
        merge_add_events_in_hooks(work, index);
        return;
    }

    struct hit hit = sample_frames_hit(frames, index + 1);

    merge_add_hit(work, hit, self);
    merge_add_events(work, index, hit);
}

void merge_samples(struct thread_merge *work)
{
    size_t count = work->source->records.count;
    struct sample_frames frames;

    if (work->timing != TIMING_SAMPLES)
        return;
    sample_frames_init(&frames, work, true);
    for (uint32_t index = 0; index < count; index++) {
        if (has_weight(work, index))
            sample_frames_want(&frames, index + 1);
    }
    sample_frames_add(&frames);
    for (uint32_t index = 0; index < count; index++) {
        if (has_weight(work, index))
            add_sample(&frames, index);
    }
    sample_frames_free(&frames);
}
