#include "tools/sampler/event_weights.h"

static void add_reading(struct perf_reading *sum, int descriptor)
{
    struct perf_reading reading = perf_event_read(descriptor);

    sum->count += reading.count;
    sum->running_ns += reading.running_ns;
}

struct perf_reading writers_read(const struct writers *writers)
{
    struct perf_reading sum = writers->ended;

    array_each(descriptor, &writers->open)
        add_reading(&sum, *descriptor);
    return sum;
}

void writers_drop_last(struct writers *writers)
{
    add_reading(&writers->ended, writers->open.items[--writers->open.count]);
}

// How many samples there have been before the one after the next. The kernel tells of a loss only
// when another record fits; until then, the count of an event that is always sampled tells.
static uint64_t samples_so_far(struct event_weights *weights, const struct perf_ring *ring,
                               const struct writers *writers, const struct perf_event *event)
{
    struct perf_ring rest = *ring;
    uint64_t counted = 0;

    rest.read += perf_ring_next_header(ring).size;
    if (perf_ring_is_empty(&rest) && weights->was_full && event->type == PERF_TYPE_SOFTWARE)
        counted = writers_read(writers).count;
    if (!perf_ring_is_empty(&rest))
        return weights->told + perf_ring_next_loss(&rest);
    weights->was_full = false;
    return counted > weights->told ? counted : weights->told;
}

void event_weights_weigh(struct event_weights *weights, const struct perf_ring *ring,
                         const struct writers *writers, struct perf_record *record)
{
    weights->told += perf_ring_next_loss(ring);
    if (record->kind != RECORD_SAMPLE)
        return;
    weights->told++;

    uint64_t so_far = samples_so_far(weights, ring, writers, record->counted);
    uint64_t samples = so_far > weights->charged ? so_far - weights->charged : 0;

    weights->charged += samples;
    record->unplaced = samples > 1 ? (samples - 1) * record->weight : 0;
    record->weight *= samples;
}
