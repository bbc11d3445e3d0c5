#include "tools/sampler/thread_events.h"

// The kernel stops a throttled event until its next tick.
enum { USUAL_THROTTLE_NS = 2000000 };

static struct {
    struct event_list list;
    bool with_kernel, needs_switches;
    struct perf_times turns[TRACE_EVENT_LIMIT];
} events;

void thread_events_prepare(const struct perf_following *following)
{
    events.list = following->events;
    events.with_kernel = following->with_kernel;
    for (unsigned index = 0; index < events.list.count; index++)
        events.needs_switches |=
            perf_event_is_by_switch_records(events.list.events[index], events.with_kernel);
}

const struct event_list *thread_events_list(void)
{
    return &events.list;
}

void thread_events_note_turns(const struct perf_event *event, struct perf_times times)
{
    events.turns[event->number] = times;
}

static struct trace_event_totals *totals_of(struct written_thread *thread, enum trace_event event)
{
    return &event_rows_change(&thread->rows, TRACE_ID_OUTSIDE, TRACE_ROW_EVENT_TOTALS, event)
                ->event_totals;
}

static void count(struct written_thread *thread, uint32_t path, enum trace_event event,
                  int64_t weight, int64_t samples)
{
    struct trace_row *row = event_rows_change(path != 0 ? &thread->tree.rows : &thread->rows, path,
                                              TRACE_ROW_EVENT, event);

    row->event.count += weight;
    row->event.samples += samples;
}

void thread_events_add(struct written_thread *thread, const struct perf_record *sample,
                       uint32_t path, bool is_overhead)
{
    enum trace_event event = sample->counted->number;
    struct perf_times turns = events.turns[event];
    uint64_t weight = perf_event_scale(sample->weight, turns.enabled_ns, turns.running_ns);

    // What was lost after a sample in the hooks is seldom theirs.
    if (is_overhead) {
        totals_of(thread, event)->overhead += weight - sample->unplaced;
        weight = sample->unplaced;
    }
    if (weight != 0)
        count(thread, path, event, (int64_t)weight, 1);
    if (sample->unplaced != 0 && path != 0)
        totals_of(thread, event)->unplaced += sample->unplaced;
}

void thread_events_note_throttling(struct written_thread *thread, const struct perf_event *event)
{
    totals_of(thread, event->number)->missed_ns += USUAL_THROTTLE_NS;
}

bool thread_events_need_switches(void)
{
    return events.needs_switches;
}

void thread_events_add_switch(struct written_thread *thread)
{
    count(thread, 0, TRACE_EVENT_CONTEXT_SWITCHES, 1, 1);
}

void thread_events_place_switch(struct written_thread *thread, uint32_t path)
{
    count(thread, 0, TRACE_EVENT_CONTEXT_SWITCHES, -1, -1);
    count(thread, path, TRACE_EVENT_CONTEXT_SWITCHES, 1, 1);
}

bool thread_events_need_looks(void)
{
    return events.list.has_cpu_time || events.needs_switches;
}

void thread_events_find_overhead(struct written_thread *thread, const bool *is_overhead)
{
    array_each(row, &thread->tree.rows.all) {
        struct trace_row was = row->fields;

        if (!is_overhead[was.record])
            continue;
        totals_of(thread, was.subject)->overhead += was.event.count;
        count(thread, was.record, was.subject, -(int64_t)was.event.count,
              -(int64_t)was.event.samples);
    }
}

// The kernel tells an event's turns only for all threads together, so each gets that share.
static void note_turns(struct trace_event_totals *totals, struct perf_times turns, uint64_t cpu_ns)
{
    double share = turns.running_ns < turns.enabled_ns
                       ? (double)turns.running_ns / (double)turns.enabled_ns
                       : 1;

    totals->enabled_ns += cpu_ns;
    totals->running_ns += (uint64_t)(share * (double)cpu_ns);
    totals->missed_ns += share == 0 ? cpu_ns : 0;
}

void thread_events_note_time(struct written_thread *thread, uint64_t *noted_ns)
{
    uint64_t cpu_ns = thread->fields.cpu_ns;

    if (cpu_ns <= *noted_ns)
        return;
    for (unsigned index = 0; index < events.list.count; index++) {
        const struct perf_event *event = events.list.events[index];

        if (!events.with_kernel && !event->is_in_kernel)
            totals_of(thread, event->number)->flags |= TRACE_EVENT_KERNEL_UNCOUNTED;
        if (event->type == PERF_TYPE_HARDWARE)
            note_turns(totals_of(thread, event->number), events.turns[event->number],
                       cpu_ns - *noted_ns);
    }
    *noted_ns = cpu_ns;
}
