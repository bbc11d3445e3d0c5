#include "tools/sampler/rings.h"

#include "analyzer/base/memory.h"

#include <errno.h>
#include <sched.h>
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
    SAMPLE_WITHOUT_COPY = 512,
};

static void close_all(struct rings *rings)
{
    array_each(ring, &rings->all) {
        perf_ring_close(&ring->records);
        close(ring->descriptor);
    }
    rings->all.count = 0;
}

// Returns 0 or a negative error: -ENOMEM if a ring cannot be mapped.
static int open_all(struct rings *rings, const cpu_set_t *allowed)
{
    long processors = sysconf(_SC_NPROCESSORS_CONF);

    for (int processor = 0; processor < processors; processor++) {
        struct perf_following following = rings->following;
        struct ring ring = {0};

        while (CPU_COUNT(allowed) != 0 && !CPU_ISSET(processor, allowed) &&
               following.ring_size / 2 / following.stack_size >= SAMPLES_IN_SPARE_RING)
            following.ring_size /= 2;
        ring.descriptor = perf_ring_follow(&ring.records, &following, processor);
        if (ring.descriptor == -ENODEV) // it is offline
            continue;
        if (ring.descriptor >= 0)
            array_append(&rings->all, ring);
        if (!ring.records.control) {
            close_all(rings);
            return ring.descriptor < 0 ? ring.descriptor : -ENOMEM;
        }
    }
    return rings->all.count != 0 ? 0 : -ENODEV;
}

static void choose_sizes(struct perf_following *following, size_t ring_size)
{
    size_t copy = ring_size / SAMPLES_IN_RING;

    following->ring_size = ring_size;
    following->stack_size = copy > LARGEST_COPY    ? LARGEST_COPY
                            : copy < SMALLEST_COPY ? SMALLEST_COPY
                                                   : (uint32_t)copy;
}

bool rings_open(struct rings *rings, uint32_t pid, uint64_t hz)
{
    struct perf_following *following = &rings->following;
    size_t size = LARGEST_RING;
    cpu_set_t allowed = {0};
    int error = -ENOMEM;

    *rings = (struct rings){
        .following = {.pid = pid, .period_ns = 1000000000 / hz, .with_kernel = true}};
    sched_getaffinity((pid_t)pid, sizeof allowed, &allowed);
    while (size * CPU_COUNT(&allowed) > MOST_IN_ALL_RINGS)
        size /= 2;
    for (; error == -ENOMEM && size >= SMALLEST_RING; size /= 2) {
        choose_sizes(following, size);
        error = open_all(rings, &allowed);
        if ((error == -EACCES || error == -EPERM) && following->with_kernel) {
            following->with_kernel = false;
            error = open_all(rings, &allowed);
        }
    }
    array_append(&rings->polled, (struct pollfd){.events = POLLIN});
    array_each(ring, &rings->all)
        array_append(&rings->polled, (struct pollfd){ring->descriptor, POLLIN, 0});
    return error == 0;
}

bool rings_wait(struct rings *rings, int descriptor, uint64_t timeout_ns)
{
    struct timespec timeout = {(time_t)(timeout_ns / 1000000000), (long)(timeout_ns % 1000000000)};
    struct pollfd *polled = rings->polled.items;
    bool have_ended = true;

    polled[0].fd = descriptor;
    if (ppoll(polled, rings->polled.count, &timeout, NULL) <= 0)
        return false;
    for (size_t index = 1; index < rings->polled.count; index++) {
        if (polled[index].revents & (POLLHUP | POLLERR))
            polled[index].fd = -1;
        have_ended &= polled[index].fd < 0;
    }
    rings->have_ended = have_ended;
    return polled[0].revents != 0;
}

// A ring fills only while it is not read, so this is asked before each record is taken out. The
// kernel's own note of a loss comes too late: with the next record that fits.
static bool is_full(const struct rings *rings, const struct ring *ring)
{
    return perf_ring_room(&ring->records) < rings->following.stack_size + SAMPLE_WITHOUT_COPY;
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
        visit(context, &record, gap != 0);
        if (ring->full_at == 0 && is_full(rings, ring))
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
