#include "analyzer/load/probe_rows.h"

static void add_value(struct thread_merge *work, struct hit hit, const char *name, uint64_t value)
{
    struct profile *profile = work->profile;
    uint32_t process = profile->threads.items[work->thread].process;
    uint32_t metric = profile_metric(profile, name);

    if (value == 0 ||
        !(profile->processes.items[process].probes & metric_at(profile, metric)->probe))
        return;
    hit.metric = metric;
    hit.weight = (int64_t)value;
    profile_add_value(profile, metric, merge_tally(work, hit.path), hit.weight);
    if (hit.site != NONE)
        array_append(&profile->hits, hit);
}

static void add_heap(struct thread_merge *work, const struct trace_heap_values *heap,
                     struct hit place)
{
    add_value(work, place, "alloc_count", heap->count);
    add_value(work, place, "alloc_bytes", heap->bytes);
    add_value(work, place, "peak_bytes", row_peak_bytes(heap, work->header));
    add_value(work, place, "live_bytes", heap->live_bytes);
    add_value(work, place, "lost_bytes", heap->lost_bytes);
}

static void add_wait(struct thread_merge *work, const struct trace_row *row, struct hit place,
                     enum wait_kind kind)
{
    struct resolver *resolver = work->merger->resolver;
    bool is_condition = kind == WAIT_CONDITION;
    struct wait wait = {
        .thread = place.thread,
        .path = place.path,
        .site = place.site,
        .kind = kind,
        .module = resolver_module(resolver, row->subject_module),
        .address = row->subject,
        .count = (int64_t)row->wait.count,
        .ns = (int64_t)row->wait.ns,
        .longest_ns = amount_min((int64_t)row->wait.longest_ns, (int64_t)row->wait.ns),
    };

    if (!(work->header->probes & TRACE_PROBE_LOCKS) || (wait.count == 0 && wait.ns == 0))
        return;
    add_value(work, place, is_condition ? "condition_waits" : "lock_waits", wait.count);
    add_value(work, place, is_condition ? "condition_wait_ns" : "lock_wait_ns", wait.ns);
    wait.variable = resolver_variable(resolver, wait.module, wait.address);
    array_append(&work->profile->waits, wait);
}

void merge_row(struct thread_merge *work, const struct trace_row *row, struct hit place)
{
    place.thread = work->thread;
    switch (row->kind) {
    case TRACE_ROW_HEAP:
        add_heap(work, &row->heap, place);
        break;
    case TRACE_ROW_MUTEX:
        add_wait(work, row, place, WAIT_MUTEX);
        break;
    case TRACE_ROW_READ_LOCK:
        add_wait(work, row, place, WAIT_READ_LOCK);
        break;
    case TRACE_ROW_WRITE_LOCK:
        add_wait(work, row, place, WAIT_WRITE_LOCK);
        break;
    case TRACE_ROW_CONDITION:
        add_wait(work, row, place, WAIT_CONDITION);
        break;
    case TRACE_ROW_THROW:
        add_value(work, place, "throws", row->wait.count);
        break;
    default: // of a later runtime
        break;
    }
}
