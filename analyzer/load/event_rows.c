#include "analyzer/load/event_rows.h"

#include "analyzer/base/search.h"

#include <string.h>

// The kernel's times are not read at one instant.
enum { LEAST_UNCOUNTED_PERCENT = 3, LEAST_MISSED_NS = 10000000 };

void merge_list_events(struct profile *profile, const struct image *image)
{
    for (uint32_t event = 1; event < TRACE_EVENT_LIMIT; event++) {
        if (!(image->events & 1u << event))
            continue;
        array_last(&profile->processes).probes |= metric_at(profile, metric_of_event(event))->probe;
        array_append(&profile->event_totals,
                     (struct event_totals){.process = profile->processes.count - 1,
                                           .metric = metric_of_event(event)});
    }
}

void merge_weigh_by_event(struct image_thread *thread, const char *event)
{
    uint32_t number = event_of_metric(known_metric_named(event, strlen(event)));
    int64_t samples = 0, overhead = 0;

    thread->waiting.count = 0;
    thread->unseen_ns = thread->stackless_ns = 0;
    thread->fields.outside.self = thread->fields.dropped.self = 0;
    array_each(record, &thread->records)
        record->counters.self = 0;
    array_each(item, &thread->rows) {
        const struct trace_row *row = &item->fields;

        if (row->subject == number && row->kind == TRACE_ROW_EVENT_TOTALS)
            amount_add(&overhead, (int64_t)row->event_totals.overhead);
        if (row->subject != number || row->kind != TRACE_ROW_EVENT)
            continue;
        amount_add(&samples, (int64_t)row->event.samples);
        amount_add(id_is_record(row->record) ? &thread->records.items[row->record - 1].counters.self
                                             : &thread->unseen_ns,
                   (int64_t)row->event.count);
    }
    thread->fields.samples = amount_sum(samples, number < TRACE_EVENT_CYCLES ? overhead : 0);
    thread->fields.sampled_overhead = overhead;
    if (number == TRACE_EVENT_CONTEXT_SWITCHES)
        thread->fields.flags &= ~(uint32_t)TRACE_THREAD_KERNEL_UNSAMPLED;
}

// NULL for an event that the image does not list, or that only a later runtime knows.
static struct event_totals *totals_of(const struct thread_merge *work, const struct trace_row *row)
{
    uint32_t process = work->profile->threads.items[work->thread].process;

    for (size_t index = work->profile->event_totals.count; index-- > 0;) {
        struct event_totals *totals = &work->profile->event_totals.items[index];

        if (totals->process < process)
            break;
        if (totals->process == process && row->subject == event_of_metric(totals->metric))
            return totals;
    }
    return NULL;
}

static void add_to_totals(struct event_totals *totals, const struct trace_row *row, bool is_light)
{
    if (row->kind == TRACE_ROW_EVENT) {
        amount_add(&totals->samples, (int64_t)row->event.samples);
        amount_add(&totals->weight, (int64_t)row->event.count);
        if (is_light && row->record == TRACE_ID_OUTSIDE)
            amount_add(&totals->stackless, (int64_t)row->event.count);
        return;
    }
    amount_add(&totals->overhead, (int64_t)row->event_totals.overhead);
    amount_add(&totals->enabled_ns, (int64_t)row->event_totals.enabled_ns);
    amount_add(&totals->running_ns, (int64_t)row->event_totals.running_ns);
    amount_add(&totals->missed_ns, (int64_t)row->event_totals.missed_ns);
    amount_add(&totals->unplaced, (int64_t)row->event_totals.unplaced);
    totals->misses_kernel |= row->event_totals.flags & TRACE_EVENT_KERNEL_UNCOUNTED;
}

static int compare_records(const void *left, const void *right)
{
    const struct trace_row *one = left, *other = right;

    return COMPARE(one->record, other->record) ?: COMPARE(one->subject, other->subject);
}

void merge_take_event_rows(struct thread_merge *work)
{
    size_t kept = 0;

    array_each(row, &work->source->rows) {
        if (!row_is_of_event(&row->fields)) {
            work->source->rows.items[kept++] = *row;
            continue;
        }

        struct event_totals *totals = totals_of(work, &row->fields);

        if (totals)
            add_to_totals(totals, &row->fields, work->timing == TIMING_LIGHT);
        if (totals && row->fields.kind == TRACE_ROW_EVENT && row->fields.event.count > 0)
            array_append(&work->event_rows, row->fields);
    }
    work->source->rows.count = kept;
    array_sort(&work->event_rows, compare_records);
}

// The rows of the record at `index` are those from this one up to the next record's first.
static size_t first_row(const struct thread_merge *work, uint32_t index)
{
    return count_leading(work->event_rows.items, work->event_rows.count, item->record <= index);
}

bool merge_has_events(const struct thread_merge *work, uint32_t index)
{
    return first_row(work, index) < first_row(work, index + 1);
}

static void add_row(struct thread_merge *work, const struct trace_row *row, struct hit hit)
{
    hit.thread = work->thread;
    hit.metric = metric_of_event(row->subject);
    hit.weight = (int64_t)row->event.count;
    profile_add_value(work->profile, hit.metric, merge_tally(work, hit.path), hit.weight);
    if (hit.site != NONE)
        array_append(&work->profile->hits, hit);
}

void merge_add_events(struct thread_merge *work, uint32_t index, struct hit hit)
{
    for (size_t at = first_row(work, index), end = first_row(work, index + 1); at < end; at++)
        add_row(work, &work->event_rows.items[at], hit);
}

void merge_add_events_in_hooks(struct thread_merge *work, uint32_t index)
{
    for (size_t at = first_row(work, index), end = first_row(work, index + 1); at < end; at++) {
        const struct trace_row *row = &work->event_rows.items[at];

        amount_add(&totals_of(work, row)->overhead, (int64_t)row->event.count);
    }
}

// NONE if the row is at a sample record, or in no function. Whole stacks always have one.
static uint32_t path_of_row(struct thread_merge *work, uint32_t id)
{
    if (id == TRACE_ID_OUTSIDE)
        return work->timing == TIMING_LIGHT ? merge_enter_marker(work, UNSEEN_MARKER) : NONE;
    if (!id_is_record(id))
        return merge_enter_marker(work, id == RECORD_LOST ? "[damaged]" : "[dropped]");
    return work->source->records.items[id - 1].flags & TRACE_RECORD_SAMPLE ||
                   work->timing == TIMING_LIGHT
               ? NONE
               : work->paths[id - 1];
}

void merge_finish_events(struct thread_merge *work)
{
    array_each(row, &work->event_rows) {
        uint32_t path = path_of_row(work, row->record);

        if (path != NONE)
            add_row(work, row, (struct hit){.path = path, .site = NONE});
    }
    array_free(&work->event_rows);
}

static bool is_notable(int64_t part, int64_t whole)
{
    return part > 0 && part >= whole / 100 * LEAST_UNCOUNTED_PERCENT;
}

void warn_of_uncounted_events(struct profile *profile, uint32_t first_process)
{
    for (size_t index = profile->event_totals.count; index-- > 0;) {
        const struct event_totals *totals = &profile->event_totals.items[index];
        const struct process *process = &profile->processes.items[totals->process];
        const char *event = profile_metric_label(profile, totals->metric);

        if (totals->process < first_process)
            break;
        if (totals->missed_ns >= LEAST_MISSED_NS &&
            is_notable(totals->missed_ns, totals->enabled_ns))
            warn_of_loss(profile,
                         "In %s (pid %u), %s went uncounted for %s, so its figures are too low. "
                         "Either the kernel throttled it (lower --hz), or other users held every "
                         "counter.",
                         process->program, process->pid, event,
                         readable_duration(totals->missed_ns).text);
        else if (totals->enabled_ns >= LEAST_MISSED_NS &&
                 is_notable(totals->enabled_ns - totals->running_ns, totals->enabled_ns))
            profile_warn(profile,
                         "In %s (pid %u), %s had a counter for only %s of the time, so its figures "
                         "are estimates, scaled up to the whole. Record fewer events at once.",
                         process->program, process->pid, event,
                         readable_share(totals->running_ns, totals->enabled_ns).text);
    }
}
