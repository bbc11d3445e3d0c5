#include "runtime/watch/slow_calls.h"

#include <string.h>

#include "runtime/os/clock.h"
#include "runtime/os/usage.h"

// Readings of two clocks differ by this much, though the thread has not waited.
enum { NOISE_NS = 2000, PARTS_IN_DOUBT = 10 };

struct cpu_reading slow_calls_read_cpu(void)
{
    long blocks = usage_read_thread().blocks;
    uint64_t ticks = clock_now(), cpu_ns = clock_thread_cpu_ns((int)hot.live->tid);

    return cpu_ns != 0 && blocks >= 0 ? (struct cpu_reading){ticks, cpu_ns, blocks}
                                      : (struct cpu_reading){0};
}

// The two readings lie a little outside the call, and the thread may have waited there.
static void find_waits(struct trace_slow_call *slow, struct cpu_reading before,
                       struct cpu_reading after)
{
    uint64_t span = after.ticks - before.ticks, ran = after.cpu_ns - before.cpu_ns;
    uint64_t duration = slow->duration, waited = span > ran + NOISE_NS ? span - ran : 0;

    if (before.ticks == 0 || after.ticks == 0 ||
        (waited != 0 && span - duration > duration / PARTS_IN_DOUBT))
        return;
    *(after.blocks != before.blocks ? &slow->blocked : &slow->preempted) =
        waited < duration ? waited : duration;
    slow->flags |= TRACE_CALL_KNOWS_WAITS;
}

static void describe(struct trace_slow_call *slow, const struct watched_call *call)
{
    memset(slow, 0, sizeof *slow);
    slow->duration = call->duration;
    slow->entered_ticks = call->entered_ticks;
    slow->ended_ticks = call->ended_ticks;
    slow->start = call->start;
    slow->thread = hot.live->segment.thread;
    slow->tid = hot.live->tid;
    slow->record = call->record;
    slow->flags = call->flags;
    memcpy(slow->arguments, call->arguments, call->arguments_size);
    memcpy(slow->result, call->result, call->result_size);
    if (call->reading.ticks != 0)
        find_waits(slow, call->reading, slow_calls_read_cpu());
    __atomic_store_n(&slow->seal, trace_slow_call_seal(slow), __ATOMIC_RELEASE);
}

static void keep_samples(struct watch *watch, unsigned place, const struct recent_samples *recent)
{
    struct trace_call_samples **samples = &watch->in_trace.samples[place];
    struct trace_segment head = {.type = TRACE_SEGMENT_CALL_SAMPLES};

    if (*samples == NULL &&
        (*samples = watches_append(&head, sizeof head, sizeof **samples)) == NULL)
        return;
    memset(&(*samples)->seal, 0, sizeof **samples - sizeof head);
    (*samples)->thread = hot.live->segment.thread;
    (*samples)->watch = watch->number;
    recent_samples_describe(recent, &watch->in_trace.segment->slowest[place], false, *samples);
}

// The place of the fastest, or of a free one if there is any. `besides` is left out.
static unsigned fastest(const struct trace_watch *segment, unsigned besides)
{
    const struct trace_slow_call *calls = segment->slowest;
    unsigned found = besides == 0;

    for (unsigned place = 0; place <= TRACE_SLOW_CALLS && calls[found].seal != 0; place++) {
        if (place != besides &&
            (calls[place].seal == 0 || calls[place].duration < calls[found].duration))
            found = place;
    }
    return found;
}

void slow_calls_offer(struct watch *watch, const struct watched_call *call, uint32_t chunk,
                      const struct recent_samples *recent)
{
    struct watch_in_trace *kept = &watch->in_trace;
    struct trace_slow_call *calls = kept->segment->slowest;
    uint32_t thread = hot.live->segment.thread;

    if (call->duration <= kept->least_slow)
        return;
    unsigned place = fastest(kept->segment, TRACE_SLOW_CALLS + 1);

    describe(&calls[place], call);
    if (recent != NULL)
        keep_samples(watch, place, recent);
    kept->spans[place] = chunks_keep(
        (struct chunk_span){thread, call->thread == thread ? call->first_chunk : chunk, chunk},
        call->duration);

    unsigned spare = fastest(kept->segment, place);

    calls[spare].seal = 0;
    chunks_let_go(kept->spans[spare]);
    kept->spans[spare] = (struct chunk_span){0};

    const struct trace_slow_call *last = &calls[fastest(kept->segment, spare)];

    __atomic_store_n(&kept->least_slow, last->seal != 0 ? last->duration : -1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&kept->segment->admissions, 1, __ATOMIC_RELEASE);
}
