#include "runtime/os/perf_events.h"

#include <errno.h>
#include <linux/futex.h>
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
enum { LARGE_RING = 2 << 20, LARGE_RINGS = 3, SMALL_RING = 128 << 10, LEAST_SHARE = 32 << 10 };

// The kernel lets a throttled event go on at its next tick, or when the thread next runs.
enum { LONGEST_THROTTLE_NS = 4000000 };

// A tick has a ring read, usually 250 times a second.
enum { FEWEST_READINGS_A_SECOND = 200, FEWEST_SAMPLES_IN_RING = 4, SAMPLE_HEAD_SIZE = 80 };

static uint64_t large_bytes_taken;

static int open_event(const struct perf_event *event, unsigned pmu, uint64_t hz, bool with_kernel,
                      uint32_t stack_size)
{
    struct perf_event_attr attributes = {
        .sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = ARCH_SAMPLED_REGISTERS,
        .sample_stack_user = stack_size,
    };

    if (!perf_event_describe(event, pmu, hz, with_kernel, &attributes))
        return -EACCES;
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
        open_event(event, 0, 1, false, LEAST_STACK_COPY);
        SYSTEM(exit_group, 0);
    }
    return child > 0 && SYSTEM(wait4, child, &status, __WALL, NULL) == child && status == 0;
}

// 0 if some PMU counts it; else a negative error.
static int try_opening(const struct perf_event *event)
{
    bool with_kernel =
        event != NULL && event->is_in_kernel && !perf_event_is_by_switch_records(event, false);
    int descriptor = -EPERM;

    if (is_filtered() && !survives_opening(event))
        return descriptor;
    for (unsigned pmu = 0; descriptor < 0 && pmu < perf_event_pmu_count(event); pmu++)
        descriptor = open_event(event, pmu, 1, with_kernel, LEAST_STACK_COPY);
    if (descriptor >= 0)
        SYSTEM(close, descriptor);
    return descriptor < 0 ? descriptor : 0;
}

bool perf_event_is_available(const struct perf_event *event)
{
    return try_opening(event) == 0;
}

static const char *explain_refusal(const struct perf_event *event, int error)
{
    if (error == -ENOENT || error == -ENODEV || error == -EOPNOTSUPP)
        return "this machine has no counter that can sample it, as is usual in a virtual one";
    if (error == -EACCES && event->is_in_kernel && perf_event_is_available(NULL))
        return "it happens in the kernel, which takes root or sysctl kernel.perf_event_paranoid=1";
    if (error == -EACCES || error == -EPERM || error == -ENOSYS)
        return "perf events are forbidden here, by kernel.perf_event_paranoid above 2 or by a "
               "container's seccomp filter";
    return string_for_error(error);
}

// Until a hardware event is known to work, it is tried on each PMU by name, and then with no name.
static int try_listed(const struct perf_event *event, bool *knows_pmus)
{
    if (event->type != PERF_TYPE_HARDWARE || *knows_pmus)
        return try_opening(event);
    perf_event_find_pmus(true);
    int error = try_opening(event);

    if (error != 0 && perf_event_pmu_count(event) > 1) {
        perf_event_find_pmus(false);
        error = try_opening(event);
    }
    *knows_pmus = error == 0;
    return error;
}

void event_list_keep_available(struct event_list *list, event_refusal *refuse)
{
    bool knows_pmus = false;
    unsigned kept = 0;

    for (unsigned i = 0; i < list->count; i++) {
        int error = try_listed(list->events[i], &knows_pmus);

        if (error == 0)
            list->events[kept++] = list->events[i];
        else
            refuse(list->events[i], explain_refusal(list->events[i], error));
    }
    list->count = kept;
}

void perf_ring_map(struct perf_ring *ring, int descriptor, size_t size)
{
    long address = SYSTEM(mmap, NULL, getauxval(AT_PAGESZ) + size, PROT_READ | PROT_WRITE,
                          MAP_SHARED, descriptor);

    ring->control = address >= 0 ? (void *)address : NULL;
    ring->size = size;
}

static size_t choose_size(unsigned rings)
{
    size_t large = LARGE_RING, small = SMALL_RING;

    for (unsigned parts = 1; parts < rings; parts *= 2) {
        large /= 2;
        small = small > LEAST_SHARE ? small / 2 : small;
    }
    uint64_t taken = __atomic_add_fetch(&large_bytes_taken, large, __ATOMIC_RELAXED);

    return taken <= (uint64_t)LARGE_RINGS * LARGE_RING ? large : small;
}

bool perf_ring_open(struct perf_ring *ring, const struct perf_event *event, unsigned pmu,
                    uint64_t hz, unsigned rings)
{
    // Seccomp filters often kill for a perf event, and a timer can sample CPU time too.
    if (event == NULL && is_filtered())
        return false;
    size_t page = getauxval(AT_PAGESZ), size = choose_size(rings);
    int descriptor = open_event(event, pmu, hz, true, LEAST_STACK_COPY);

    *ring = (struct perf_ring){.stack_size = LEAST_STACK_COPY, .sees_kernel = descriptor >= 0};
    ring->has_switch_records = perf_event_is_by_switch_records(event, ring->sees_kernel);
    if (descriptor < 0)
        descriptor = open_event(event, pmu, hz, false, LEAST_STACK_COPY);
    if (descriptor < 0)
        return false;
    for (size = size > page ? size : page; size >= page && !ring->control; size /= 2)
        perf_ring_map(ring, descriptor, size);
    SYSTEM(close, descriptor);
    return ring->control != NULL;
}

uint32_t perf_ring_largest_copy(const struct perf_ring *ring)
{
    size_t share = ring->size / FEWEST_SAMPLES_IN_RING - SAMPLE_HEAD_SIZE;

    return share < MOST_STACK_COPY ? (uint32_t)share : MOST_STACK_COPY;
}

// Puts zeros in a ring's place. After the program's mlockall they would count against its limit;
// if they do not fit in that, the ring stays.
static bool replace_with_zeros(const struct perf_ring *ring, size_t length)
{
    if (SYSTEM(mmap, ring->control, length, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1) < 0)
        return false;
    SYSTEM(munlock, ring->control, length);
    return true;
}

bool perf_ring_deepen(struct perf_ring *ring, const struct perf_event *event, unsigned pmu,
                      uint64_t hz, uint32_t stack_size)
{
    uint64_t most_hz =
        (ring->size / (stack_size + SAMPLE_HEAD_SIZE) - 1) * FEWEST_READINGS_A_SECOND;
    size_t length = getauxval(AT_PAGESZ) + ring->size;
    int descriptor = is_filtered() ? -EPERM
                                   : open_event(event, pmu, hz < most_hz ? hz : most_hz,
                                                ring->sees_kernel, stack_size);

    if (descriptor < 0)
        return false;
    struct perf_times times = perf_ring_times(ring);
    bool is_mapped = false;

    // The old ring goes first, so that its locked memory can serve the new one.
    if (replace_with_zeros(ring, length)) {
        ring->before = times;
        ring->read = ring->throttled_at = 0;
        ring->stack_size = stack_size;
        is_mapped = SYSTEM(mmap, ring->control, length, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_FIXED, descriptor) >= 0;
        if (!is_mapped) // it stays empty for good
            replace_with_zeros(ring, length);
    }
    SYSTEM(close, descriptor);
    return is_mapped;
}

void perf_event_provoke(const struct perf_event *event)
{
    uint32_t word = 0;

    if (event->type != PERF_TYPE_SOFTWARE)
        return;
    if (event->config == PERF_COUNT_SW_CONTEXT_SWITCHES) {
        SYSTEM(futex, &word, FUTEX_WAIT_PRIVATE, word, (&(struct timespec){.tv_nsec = 20000}));
        return;
    }
    long page = SYSTEM(mmap, NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);

    if (page >= 0) {
        *(volatile char *)page = 1;
        SYSTEM(munmap, page, 1);
    }
}

void perf_ring_close(struct perf_ring *ring)
{
    if (ring->control != NULL)
        SYSTEM(munmap, ring->control, getauxval(AT_PAGESZ) + ring->size);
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

struct perf_times perf_ring_times(const struct perf_ring *ring)
{
    const volatile struct perf_event_mmap_page *control = ring->control;
    struct perf_times times;
    uint32_t version;

    do { // only an interrupt of this thread writes them
        version = control->lock;
        times = (struct perf_times){control->time_enabled, control->time_running};
    } while (version != control->lock);
    return (struct perf_times){ring->before.enabled_ns + times.enabled_ns,
                               ring->before.running_ns + times.running_ns};
}

size_t perf_ring_room(const struct perf_ring *ring)
{
    return ring->size - (*perf_ring_written(ring) - ring->read);
}

bool perf_ring_is_full(const struct perf_ring *ring)
{
    enum { SWITCH_AFTER_LOSS = 32 };

    return perf_ring_room(ring) <
           2 * (ring->has_switch_records ? SWITCH_AFTER_LOSS : SAMPLE_HEAD_SIZE + ring->stack_size);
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

static void read_sample(const struct perf_ring *ring, uint64_t at, struct perf_sample *sample,
                        char *spill)
{
    sample->weight = perf_ring_next_word(ring, &at);
    sample->registers = (struct registers){0};
    sample->stack_size = 0;
    sample->stack = spill;
    if (perf_ring_next_word(ring, &at) == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    // Both processors number these in the same order.
    sample->registers.fp = perf_ring_next_word(ring, &at);
    sample->registers.link = ARCH_RETURN_ADDRESS_ON_TOP ? 0 : perf_ring_next_word(ring, &at);
    sample->registers.sp = perf_ring_next_word(ring, &at);
    sample->registers.pc = perf_ring_next_word(ring, &at);
    if (perf_ring_next_word(ring, &at) != ring->stack_size)
        return;
    const char *data = (const char *)ring->control + ring->control->data_offset;
    size_t start = at & (ring->size - 1), before_end = ring->size - start;

    at += ring->stack_size;
    sample->stack_size = perf_ring_next_word(ring, &at);
    if (sample->stack_size <= before_end) {
        sample->stack = data + start;
        return;
    }
    memcpy(spill, data + start, before_end);
    memcpy(spill + before_end, data, sample->stack_size - before_end);
}

static void note_throttling(struct perf_ring *ring, bool begins, uint64_t time)
{
    uint64_t length = time - ring->throttled_at;

    if (!begins && ring->throttled_at != 0)
        ring->throttled_ns += length < LONGEST_THROTTLE_NS ? length : LONGEST_THROTTLE_NS;
    ring->throttled_at = begins ? time : 0;
}

// Whether the next record gives a sample or a loss.
static bool read_record(struct perf_ring *ring, struct perf_sample *sample, char *spill)
{
    struct perf_event_header header = perf_ring_next_header(ring);
    uint64_t at = ring->read + sizeof header;

    sample->lost = 0;
    sample->weight = 1;
    sample->has_place = header.type == PERF_RECORD_SAMPLE;
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        read_sample(ring, at, sample, spill);
        return true;
    case PERF_RECORD_SWITCH:
        return header.misc & PERF_RECORD_MISC_SWITCH_OUT;
    case PERF_RECORD_LOST:
        perf_ring_next_word(ring, &at); // the event's id
        // Each switch has a record for going out, and one for coming back.
        sample->lost = perf_ring_next_word(ring, &at) / (ring->has_switch_records ? 2 : 1);
        return sample->lost != 0;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        note_throttling(ring, header.type == PERF_RECORD_THROTTLE, perf_ring_next_word(ring, &at));
        return false;
    default:
        return false;
    }
}

bool perf_ring_read(struct perf_ring *ring, struct perf_sample *sample, char *spill)
{
    if (ring->holds_record)
        perf_ring_move_on(ring);
    ring->holds_record = false;
    for (; !perf_ring_is_empty(ring); perf_ring_move_on(ring)) {
        if ((ring->holds_record = read_record(ring, sample, spill)))
            return true;
    }
    return false;
}
