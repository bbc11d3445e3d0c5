#include "analyzer/load/samples.h"

#include "analyzer/load/event_rows.h"
#include "analyzer/load/sample_frames.h"

static bool has_weight(struct thread_merge *work, uint32_t index)
{
    const struct trace_record *record = &work->source->records.items[index];

    return record->flags & TRACE_RECORD_SAMPLE && work->is_needed[index] &&
           (merge_weight(work, record->counters.self) > 0 || merge_has_events(work, index));
}

static void add_sample(struct sample_frames *frames, uint32_t index, int64_t *below_calls_ns)
{
    struct thread_merge *work = frames->work;
    int64_t self = work->source->records.items[index].counters.self;
    struct thread *thread = &work->profile->threads.items[work->thread];
    const struct sample_frame *frame = &frames->items[index];

    if (frame->is_in_hook) {
        merge_add_overhead(work, self);
        merge_add_events_in_hooks(work, index);
        return;
    }

    struct hit hit = sample_frames_hit(frames, index + 1);

    if (work->metric == METRIC_TIME && (frame->is_cut || frame->is_unwound_from_root))
        amount_add(frame->is_cut ? &thread->cut_ns : &thread->rooted_ns, merge_weight(work, self));
    else if (work->metric == METRIC_TIME)
        amount_add(below_calls_ns, merge_weight(work, self));
    merge_add_hit(work, hit, self);
    merge_add_events(work, index, hit);
}

void merge_samples(struct thread_merge *work)
{
    size_t count = work->source->records.count;
    struct sample_frames frames;
    int64_t below_calls_ns = 0;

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
            add_sample(&frames, index, &below_calls_ns);
    }

    // A thread that has only calls' paths has no stacks to tell of.
    struct thread *thread = &work->profile->threads.items[work->thread];

    if (thread->rooted_ns != 0 || thread->cut_ns != 0)
        amount_add(&thread->rooted_ns, below_calls_ns);
    sample_frames_free(&frames);
}
