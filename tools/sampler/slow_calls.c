#include "tools/sampler/slow_calls.h"

#include "analyzer/base/memory.h"

#include <string.h>

// The most are eight seconds of CPU time at the usual rate.
enum { FEWEST_ITEMS = 64, MOST_ITEMS = 16384 };

void recent_samples_keep(struct recent_samples *recent, struct recent_item item)
{
    if (recent->count == recent->capacity && recent->capacity < MOST_ITEMS) {
        recent->capacity = recent->capacity != 0 ? 2 * recent->capacity : FEWEST_ITEMS;
        recent->items = memory_resize(recent->items, recent->capacity, sizeof item);
    }
    recent_samples_add(recent, item);
}

void slow_calls_add_watch(struct slow_calls *calls, uint64_t offset)
{
    array_append(&calls->watches, (struct sampled_watch){.offset = offset});
}

static void forget_due(struct slow_calls *calls, uint32_t watch, uint32_t place)
{
    array_each(due, &calls->due) {
        if (due->watch == watch && due->place == place) {
            *due = calls->due.items[--calls->due.count];
            return;
        }
    }
}

// One that is being written has no seal yet, and its admission is counted afterwards.
static void look_at_watch(struct slow_calls *calls, uint32_t index,
                          const struct trace_watch *segment)
{
    struct sampled_watch *watch = &calls->watches.items[index];

    for (uint32_t place = 0; place <= TRACE_SLOW_CALLS; place++) {
        if (segment->slowest[place].seal == watch->seals[place])
            continue;

        struct due_call due = {index, place, segment->slowest[place]};

        forget_due(calls, index, place);
        watch->seals[place] = due.call.seal == trace_slow_call_seal(&due.call) ? due.call.seal : 0;
        if (watch->seals[place] != 0)
            array_append(&calls->due, due);
    }
}

void slow_calls_look(struct slow_calls *calls, const struct shared_trace *trace)
{
    array_each(watch, &calls->watches) {
        const struct trace_watch *segment = (const void *)(trace->bytes + watch->offset);
        uint32_t admissions = __atomic_load_n(&segment->admissions, __ATOMIC_ACQUIRE);

        if (admissions != watch->admissions)
            look_at_watch(calls, watch - calls->watches.items, segment);
        watch->admissions = admissions;
    }
}

static bool write_samples(struct sampled_watch *watch, struct shared_trace *trace,
                          const struct due_call *due, uint32_t thread,
                          const struct recent_samples *recent)
{
    const struct trace_watch *segment = (const void *)(trace->bytes + watch->offset);
    struct trace_call_samples samples = {
        .segment = {.type = TRACE_SEGMENT_CALL_SAMPLES, .size = sizeof samples},
        .thread = thread,
        .watch = (uint16_t)segment->number};
    uint64_t *offset = &watch->samples[due->place];

    recent_samples_describe(recent, &due->call, true, &samples);
    if (*offset == 0)
        return (*offset = shared_trace_append(trace, &samples.segment)) != 0;
    shared_trace_store(trace, *offset + sizeof samples.segment, &samples.seal,
                       sizeof samples - sizeof samples.segment);
    return true;
}

void slow_calls_write(struct slow_calls *calls, struct shared_trace *trace, uint32_t tid,
                      uint32_t thread, uint64_t until, const struct recent_samples *recent)
{
    for (size_t index = calls->due.count; index-- > 0;) {
        struct due_call *due = &calls->due.items[index];

        if (due->call.tid == tid && due->call.ended_ticks <= until &&
            write_samples(&calls->watches.items[due->watch], trace, due, thread, recent))
            *due = calls->due.items[--calls->due.count];
    }
}

void slow_calls_free(struct slow_calls *calls)
{
    array_free(&calls->watches);
    array_free(&calls->due);
}
