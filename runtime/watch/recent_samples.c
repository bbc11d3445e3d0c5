#include "runtime/watch/recent_samples.h"

#include <stdbool.h>

static struct recent_item *item_at(const struct recent_samples *recent, uint64_t number)
{
    return &recent->items[number & (recent->capacity - 1)];
}

void recent_samples_add(struct recent_samples *recent, struct recent_item item)
{
    struct recent_item *last = recent->count != 0 ? item_at(recent, recent->count - 1) : NULL;

    if (last != NULL && item.kind != RECENT_SAMPLE && last->kind == item.kind &&
        last->end == item.end - item.ns) {
        last->end = item.end;
        last->ns += item.ns;
    } else {
        *item_at(recent, recent->count++) = item;
    }
}

void recent_samples_place_wait(struct recent_samples *recent, uint32_t record)
{
    if (recent->count != 0 && item_at(recent, recent->count - 1)->kind == RECENT_BLOCKED)
        item_at(recent, recent->count - 1)->record = record;
}

static uint64_t ns_within(const struct recent_item *item, const struct trace_slow_call *call)
{
    uint64_t start = item->end - item->ns, end = item->end;

    if (item->kind == RECENT_SAMPLE)
        return end >= call->entered_ticks && end <= call->ended_ticks ? item->ns : 0;
    start = start > call->entered_ticks ? start : call->entered_ticks;
    end = end < call->ended_ticks ? end : call->ended_ticks;
    return end > start ? end - start : 0;
}

static bool add_part(struct trace_call_samples *samples, const struct recent_item *item,
                     uint64_t ns)
{
    struct trace_call_part wanted = {item->record, item->kind == RECENT_BLOCKED, 0};
    struct trace_call_part *part = samples->parts, *end = part + samples->part_count;

    while (part < end && (part->record != wanted.record || part->is_wait != wanted.is_wait))
        part++;
    if (part == samples->parts + TRACE_CALL_PARTS)
        return false;
    if (part == end)
        samples->parts[samples->part_count++] = wanted;
    part->ns += ns;
    return true;
}

// Each kind's time is dealt out in steps, to the item in which a step ends; so few places get any.
// What is left goes to the last. False if there are still too many.
static bool add_parts(const struct recent_samples *recent, uint64_t first,
                      const struct trace_slow_call *call, uint64_t step,
                      struct trace_call_samples *samples)
{
    const struct recent_item *last[2] = {NULL, NULL};
    uint64_t left[2] = {0, 0};

    samples->part_count = 0;
    for (uint64_t number = first; number < recent->count; number++) {
        const struct recent_item *item = item_at(recent, number);
        uint64_t ns = item->kind <= RECENT_BLOCKED ? ns_within(item, call) : 0;

        if (ns == 0)
            continue;
        last[item->kind] = item;
        ns += left[item->kind];
        left[item->kind] = ns % step;
        if (ns >= step && !add_part(samples, item, ns - ns % step))
            return false;
    }
    for (int kind = RECENT_SAMPLE; kind <= RECENT_BLOCKED; kind++) {
        if (left[kind] != 0 && !add_part(samples, last[kind], left[kind]))
            return false;
    }
    return true;
}

void recent_samples_describe(const struct recent_samples *recent,
                             const struct trace_slow_call *call, int sees_waits,
                             struct trace_call_samples *samples)
{
    uint64_t oldest = recent->count > recent->capacity ? recent->count - recent->capacity : 0;
    uint64_t first = recent->count, total = 0;

    samples->tid = call->tid;
    samples->entered_ticks = call->entered_ticks;
    samples->knows_waits = sees_waits != 0;
    while (first > oldest && item_at(recent, first - 1)->end >= call->entered_ticks) {
        const struct recent_item *item = item_at(recent, --first);
        uint64_t ns = ns_within(item, call);

        total += item->kind <= RECENT_BLOCKED ? ns : 0;
        samples->samples += item->kind == RECENT_SAMPLE && ns != 0;
        samples->preempted_ns += item->kind == RECENT_PREEMPTED ? ns : 0;
        samples->knows_waits &= item->kind != RECENT_UNKNOWN || ns == 0;
    }
    if (first == oldest && oldest != 0) {
        uint64_t known_from = item_at(recent, first)->end - item_at(recent, first)->ns;

        samples->forgotten_ns =
            known_from > call->entered_ticks ? known_from - call->entered_ticks : 0;
        samples->knows_waits &= samples->forgotten_ns == 0;
    }
    if (!add_parts(recent, first, call, 1, samples))
        add_parts(recent, first, call, 1 + total / (TRACE_CALL_PARTS - 2), samples);
    __atomic_store_n(&samples->seal, trace_call_samples_seal(samples), __ATOMIC_RELEASE);
}
