#include "runtime/os/perf_events.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

#include "runtime/os/identity.h"
#include "runtime/os/system.h"
#include "runtime/os/text.h"

// A ring holds the samples between two hooks. Its memory is locked, and a user may lock only a few
// megabytes, so only the first threads get a large one.
enum { LARGE_RING = 2 << 20, LARGE_RINGS = 3, SMALL_RING = 128 << 10 };

static const struct perf_event cpu_time = {"", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK};
static const struct perf_event events[] = {
    {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
};

static unsigned rings_opened;

const struct perf_event *perf_event_named(const char *name)
{
    for (size_t i = 0; i < sizeof events / sizeof *events; i++) {
        if (string_equals(name, events[i].name))
            return &events[i];
    }
    return NULL;
}

static int open_event(const struct perf_event *event, uint64_t hz, bool with_kernel)
{
    struct perf_event_attr attributes = {
        .type = event->type,
        .size = sizeof attributes,
        .config = event->config,
        .sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = ARCH_SAMPLED_REGISTERS,
        .sample_stack_user = SAMPLED_STACK_SIZE,
        .exclude_kernel = !with_kernel,
        .exclude_hv = true,
        .freq = event->type == PERF_TYPE_HARDWARE,
    };

    // Page faults are rare enough to take every one.
    attributes.sample_period = attributes.freq ? hz : event == &cpu_time ? 1000000000 / hz : 1;
    return (int)SYSTEM(perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

// By reading, as prctl is itself a call that seccomp filters often forbid.
static bool is_filtered(void)
{
    return identity_thread_status("Seccomp:\t") != 0;
}

// A seccomp filter that was inherited cannot be read, so a copy of the process tries the call. It
// sends no signal when it ends, and a limit of 1 keeps even a crash reporter from its core.
static bool survives_opening(const struct perf_event *event)
{
    long child = SYSTEM(clone, 0);
    int status = -1;

    if (child == 0) {
        SYSTEM(prlimit64, 0, RLIMIT_CORE, (&(struct rlimit){1, 1}), NULL);
        open_event(event, 1, false);
        SYSTEM(exit_group, 0);
    }
    return child > 0 && SYSTEM(wait4, child, &status, __WALL, NULL) == child && status == 0;
}

bool perf_event_is_available(const struct perf_event *event)
{
    event = event != NULL ? event : &cpu_time;
    int descriptor = !is_filtered() || survives_opening(event) ? open_event(event, 1, false) : -1;

    if (descriptor >= 0)
        SYSTEM(close, descriptor);
    return descriptor >= 0;
}

void perf_ring_map(struct perf_ring *ring, int descriptor, size_t size)
{
    long address = SYSTEM(mmap, NULL, getauxval(AT_PAGESZ) + size, PROT_READ | PROT_WRITE,
                          MAP_SHARED, descriptor);

    ring->control = address >= 0 ? (void *)address : NULL;
    ring->size = size;
}

bool perf_ring_open(struct perf_ring *ring, const struct perf_event *event, uint64_t hz)
{
    // Seccomp filters often kill for a perf event, and a timer can sample CPU time too.
    if (event == NULL && is_filtered())
        return false;
    size_t page = getauxval(AT_PAGESZ);
    bool large = __atomic_fetch_add(&rings_opened, 1, __ATOMIC_RELAXED) < LARGE_RINGS;
    int descriptor = open_event(event != NULL ? event : &cpu_time, hz, true);

    *ring = (struct perf_ring){.sees_kernel = descriptor >= 0};
    if (descriptor < 0)
        descriptor = open_event(event != NULL ? event : &cpu_time, hz, false);
    if (descriptor < 0)
        return false;
    for (size_t size = large ? LARGE_RING : SMALL_RING; size >= page && !ring->control; size /= 2)
        perf_ring_map(ring, descriptor, size);
    SYSTEM(close, descriptor);
    return ring->control != NULL;
}

void perf_ring_close(struct perf_ring *ring)
{
    if (ring->control != NULL)
        SYSTEM(munmap, ring->control, ring->control->data_offset + ring->size);
    ring->control = NULL;
}

void perf_ring_replace(const struct perf_ring *ring)
{
    if (ring->control != NULL)
        SYSTEM(mmap, ring->control, sizeof *ring->control, PROT_READ,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1);
}

const volatile uint64_t *perf_ring_written(const struct perf_ring *ring)
{
    return (const volatile uint64_t *)&ring->control->data_head;
}

size_t perf_ring_room(const struct perf_ring *ring)
{
    return ring->size - (*perf_ring_written(ring) - ring->read);
}

bool perf_ring_is_full(const struct perf_ring *ring)
{
    return perf_ring_room(ring) < 2 * sizeof(struct perf_sample);
}

uint64_t perf_ring_next_word(const struct perf_ring *ring, uint64_t *at)
{
    const char *data = (const char *)ring->control + ring->control->data_offset;
    uint64_t word = *(const uint64_t *)(data + (*at & (ring->size - 1)));

    *at += sizeof word;
    return word;
}

bool perf_ring_is_empty(const struct perf_ring *ring)
{
    return ring->read == __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

struct perf_event_header perf_ring_next_header(const struct perf_ring *ring)
{
    struct perf_event_header header;
    uint64_t at = ring->read, word = perf_ring_next_word(ring, &at);

    memcpy(&header, &word, sizeof header);
    return header;
}

void perf_ring_move_on(struct perf_ring *ring)
{
    ring->read += perf_ring_next_header(ring).size;
    __atomic_store_n(&ring->control->data_tail, ring->read, __ATOMIC_RELEASE);
}

static void read_sample(const struct perf_ring *ring, uint64_t at, struct perf_sample *sample)
{
    sample->weight = perf_ring_next_word(ring, &at);
    sample->registers = (struct registers){0};
    sample->stack_size = 0;
    if (perf_ring_next_word(ring, &at) == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    // Both processors number these in the same order.
    sample->registers.fp = perf_ring_next_word(ring, &at);
    sample->registers.link = ARCH_RETURN_ADDRESS_ON_TOP ? 0 : perf_ring_next_word(ring, &at);
    sample->registers.sp = perf_ring_next_word(ring, &at);
    sample->registers.pc = perf_ring_next_word(ring, &at);
    if (perf_ring_next_word(ring, &at) != SAMPLED_STACK_SIZE)
        return;
    for (size_t i = 0; i < SAMPLED_STACK_SIZE; i += sizeof(uint64_t)) {
        uint64_t word = perf_ring_next_word(ring, &at);

        memcpy(sample->stack + i, &word, sizeof word);
    }
    sample->stack_size = perf_ring_next_word(ring, &at);
}

bool perf_ring_read(struct perf_ring *ring, struct perf_sample *sample)
{
    struct perf_event_header header = {0};

    while (header.type != PERF_RECORD_SAMPLE && header.type != PERF_RECORD_LOST) {
        if (perf_ring_is_empty(ring))
            return false;
        uint64_t at = ring->read + sizeof header;

        header = perf_ring_next_header(ring);
        sample->lost = 0;
        if (header.type == PERF_RECORD_SAMPLE) {
            read_sample(ring, at, sample);
        } else if (header.type == PERF_RECORD_LOST) {
            perf_ring_next_word(ring, &at); // the event's id
            sample->lost = perf_ring_next_word(ring, &at);
        }
        perf_ring_move_on(ring);
    }
    return true;
}
