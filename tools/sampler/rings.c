#include "tools/sampler/rings.h"

#include "analyzer/base/memory.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    // A user may lock only a few megabytes, so smaller rings are tried in turn.
    LARGEST_RING = 4 << 20,
    SMALLEST_RING = 32 << 10,
    MOST_IN_ALL_RINGS = 64 << 20,

    // The kernel copies only what the stack holds, but a sample takes the whole size in its ring.
    LARGEST_COPY = 48 << 10,
    SMALLEST_COPY = 4 << 10,
    SAMPLES_IN_RING = 32,
    SAMPLES_IN_SPARE_RING = 4, // at least; of a processor that the program is not allowed on
    SAMPLE_WITHOUT_COPY = 1536,

    // Events come in bursts.
    SAMPLES_IN_EVENT_RING = 128,
    USUAL_EVENT_COPY = 8 << 10, // at least, unless the ring is tiny
};

void rings_close(struct rings *rings)
{
    array_each(ring, &rings->all) {
        perf_ring_close(&ring->records);
        array_each(writer, &ring->writers.open) {
            if (*writer != ring->descriptor)
                close(*writer);
        }
        array_free(&ring->writers.open);
        close(ring->descriptor);
    }
    rings->all.count = 0;
}

static void note_writer(struct rings *rings, struct ring *ring, int descriptor, uint32_t tid)
{
    uint64_t id;

    array_append(&ring->writers.open, descriptor);
    if (rings->following.is_at_once && ioctl(descriptor, PERF_EVENT_IOC_ID, &id) == 0)
        *map_slot(&rings->added_threads, id, 0) = tid;
}

static void choose_sizes(struct perf_following *following, size_t ring_size)
{
    size_t copy = ring_size / SAMPLES_IN_RING;

    following->ring_size = ring_size;
    following->stack_size = copy > LARGEST_COPY    ? LARGEST_COPY
                            : copy < SMALLEST_COPY ? SMALLEST_COPY
                                                   : (uint32_t)copy;
}

// How a ring's samples differ from those of CPU time.
static struct perf_following following_for(struct perf_following following,
                                           const struct perf_event *event, bool has_stacks)
{
    size_t copy = following.ring_size / SAMPLES_IN_EVENT_RING;

    if (event && !has_stacks) {
        following.stack_size = 0;
        following.ring_size /= 2;
    } else if (event && following.stack_size > USUAL_EVENT_COPY) {
        following.stack_size = copy > USUAL_EVENT_COPY ? (uint32_t)copy : USUAL_EVENT_COPY;
    } else if (!has_stacks && following.ring_size > 4 * SMALLEST_RING) {
        choose_sizes(&following, following.ring_size / 4);
    }
    return following;
}

// Returns 0 or a negative error: -ENOMEM if a ring cannot be mapped.
static int open_on_each_processor(struct rings *rings, const struct perf_event *event,
                                  bool has_stacks, uint32_t tid, const cpu_set_t *allowed)
{
    long processors = sysconf(_SC_NPROCESSORS_CONF);

    for (int processor = 0; processor < processors; processor++) {
        struct perf_following following = following_for(rings->following, event, has_stacks);

        while (CPU_COUNT(allowed) != 0 && !CPU_ISSET(processor, allowed) &&
               following.ring_size / 2 / (following.stack_size ?: SMALLEST_COPY) >=
                   SAMPLES_IN_SPARE_RING)
            following.ring_size /= 2;

        struct ring ring = {.processor = processor,
                            .descriptor = perf_event_follow(&following, event, tid, processor),
                            .event = event,
                            .following = following};

        // It is offline; or its kind of core lacks the event, which scaling then makes up for.
        if (ring.descriptor == -ENODEV || (event && ring.descriptor == -ENOENT))
            continue;
        if (ring.descriptor >= 0) {
            perf_ring_map(&ring.records, ring.descriptor, following.ring_size);
            note_writer(rings, &ring, ring.descriptor, tid);
            array_append(&rings->all, ring);
        }
        if (!ring.records.control)
            return ring.descriptor < 0 ? ring.descriptor : -ENOMEM;
    }
    return rings->all.count != 0 ? 0 : -ENODEV;
}

static int open_all(struct rings *rings, uint32_t tid, const cpu_set_t *allowed)
{
    const struct perf_following *following = &rings->following;
    int error = open_on_each_processor(rings, NULL, following->events.has_cpu_time, tid, allowed);

    for (unsigned index = 0; error == 0 && index < following->events.count; index++) {
        const struct perf_event *event = following->events.events[index];

        if (perf_event_is_by_switch_records(event, following->with_kernel))
            continue;
        error = open_on_each_processor(rings, event, true, tid, allowed);
        if (error == 0 && event->type == PERF_TYPE_SOFTWARE)
            error = open_on_each_processor(rings, event, false, tid, allowed);
    }
    if (error != 0)
        rings_close(rings);
    return error;
}

int rings_add(struct rings *rings, uint32_t tid)
{
    array_each(ring, &rings->all) {
        int descriptor = perf_event_follow(&ring->following, ring->event, tid, ring->processor);

        if (descriptor < 0)
            return descriptor;
        note_writer(rings, ring, descriptor, tid);
        if (ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor) != 0)
            return -errno;
    }
    return 0;
}

struct perf_times rings_read_turns(const struct rings *rings, const struct perf_event *event)
{
    struct perf_times times = {0};

    array_each(ring, &rings->all) {
        if (!ring->event || ring->event == event)
            *(ring->event ? &times.running_ns : &times.enabled_ns) +=
                writers_read(&ring->writers).running_ns;
    }
    return times;
}

int rings_open(struct rings *rings, uint32_t tid, uint64_t hz, struct event_list events,
               bool is_at_once)
{
    struct perf_following *following = &rings->following;
    size_t size = LARGEST_RING;
    cpu_set_t allowed = {0};
    int error = -ENOMEM;

    *rings = (struct rings){.following = {.period_ns = 1000000000 / hz,
                                          .events = events,
                                          .with_kernel = true,
                                          .is_at_once = is_at_once}};
    // The threads of a process that is running may each have been given other processors.
    if (!is_at_once)
        sched_getaffinity((pid_t)tid, sizeof allowed, &allowed);
    while (size * (CPU_COUNT(&allowed) ?: sysconf(_SC_NPROCESSORS_ONLN)) >
               MOST_IN_ALL_RINGS / (1 + events.count) &&
           size > SMALLEST_RING)
        size /= 2;
    for (; error == -ENOMEM && size >= SMALLEST_RING; size /= 2) {
        choose_sizes(following, size);
        error = open_all(rings, tid, &allowed);
        if ((error == -EACCES || error == -EPERM) && following->with_kernel) {
            following->with_kernel = false;
            error = open_all(rings, tid, &allowed);
        }
    }
    return error;
}

// Each of a ring's events tells when it needs reading, but only until it has ended.
static void choose_polled(struct rings *rings, int descriptor)
{
    rings->polled.count = 0;
    array_append(&rings->polled, (struct pollfd){descriptor, POLLIN, 0});
    array_each(ring, &rings->all) {
        int writer = ring->writers.open.count != 0 ? array_last(&ring->writers.open) : -1;

        array_append(&rings->polled, (struct pollfd){writer, POLLIN, 0});
    }
}

bool rings_wait(struct rings *rings, int descriptor, uint64_t timeout_ns)
{
    struct timespec timeout = {(time_t)(timeout_ns / 1000000000), (long)(timeout_ns % 1000000000)};
    bool have_ended = true;

    choose_polled(rings, descriptor);
    if (ppoll(rings->polled.items, rings->polled.count, &timeout, NULL) <= 0)
        return false;
    array_each(ring, &rings->all) {
        const struct pollfd *polled = &rings->polled.items[1 + (ring - rings->all.items)];

        if (polled->revents & (POLLHUP | POLLERR)) {
            writers_drop_last(&ring->writers);
            if (polled->fd != ring->descriptor)
                close(polled->fd);
        }
        have_ended &= ring->writers.open.count == 0;
    }
    rings->have_ended = have_ended;
    return rings->polled.items[0].revents != 0;
}

static bool is_heeded(struct rings *rings, const struct ring *ring,
                      const struct perf_record *record)
{
    if (!rings->following.is_at_once)
        return true;

    uint32_t added = map_find(&rings->added_threads, record->event, 0);
    uint32_t *heeded = map_slot(&rings->heeded, record->running, ring->descriptor);

    if (*heeded != MAP_ABSENT && *heeded != added)
        return false;
    *heeded = added;
    array_each(any, &rings->all) {
        if (record->kind == RECORD_STARTS) // its tid may have been another's
            *map_slot(&rings->heeded, record->tid, any->descriptor) = MAP_ABSENT;
    }
    return true;
}

// A ring fills only while it is not read, so this is asked before each record is taken out. The
// kernel's own note of a loss comes too late: with the next record that fits.
static bool is_full(const struct ring *ring)
{
    return perf_ring_room(&ring->records) < ring->following.stack_size + SAMPLE_WITHOUT_COPY;
}

static void complete_event(struct ring *ring, struct perf_record *record)
{
    record->counted = ring->event;
    if (ring->event->type != PERF_TYPE_SOFTWARE || ring->following.stack_size == 0)
        event_weights_weigh(&ring->weights, &ring->records, &ring->writers, record);
    else if (record->kind == RECORD_SAMPLE)
        record->kind = RECORD_TWIN;
}

uint64_t rings_read(struct rings *rings, uint64_t time, record_visitor *visit, void *context)
{
    static uint64_t spare[LARGEST_PERF_RECORD / sizeof(uint64_t)];
    struct ring **due = memory_allocate(rings->all.count, sizeof(struct ring *));
    size_t count = 0;
    uint64_t gap = 0;

    array_each(ring, &rings->all) {
        if ((ring->next_time = perf_ring_next_time(&ring->records)) <= time)
            due[count++] = ring;
    }
    while (count != 0) {
        struct perf_record record;
        size_t first = 0;

        for (size_t index = 1; index < count; index++)
            first = due[index]->next_time < due[first]->next_time ? index : first;

        struct ring *ring = due[first];

        perf_ring_decode(&ring->records, &record, spare);
        if (ring->event)
            complete_event(ring, &record);
        if (is_heeded(rings, ring, &record))
            visit(context, &record, gap != 0);
        ring->weights.was_full |= is_full(ring);
        if (!ring->event && ring->full_at == 0 && is_full(ring))
            ring->full_at = *perf_ring_written(&ring->records);
        perf_ring_move_on(&ring->records);
        if (ring->full_at != 0 && ring->records.read >= ring->full_at) {
            gap = gap != 0 ? gap : record.time;
            ring->full_at = 0;
        }
        if ((ring->next_time = perf_ring_next_time(&ring->records)) > time)
            due[first] = due[--count];
    }
    free(due);
    return gap;
}
