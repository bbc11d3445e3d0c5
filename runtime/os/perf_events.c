#include "runtime/os/perf_events.h"

#include <linux/perf_event.h>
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

static void map_ring(struct perf_ring *ring, int descriptor, size_t size)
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
        map_ring(ring, descriptor, size);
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

// Everything in the ring is a whole number of words, so no word wraps around its end.
static uint64_t next_word(const struct perf_ring *ring, uint64_t *at)
{
    const char *data = (const char *)ring->control + ring->control->data_offset;
    uint64_t word = *(const uint64_t *)(data + (*at & (ring->size - 1)));

    *at += sizeof word;
    return word;
}

static bool is_empty(const struct perf_ring *ring)
{
    return ring->read == __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

static struct perf_event_header next_header(const struct perf_ring *ring)
{
    struct perf_event_header header;
    uint64_t at = ring->read, word = next_word(ring, &at);

    memcpy(&header, &word, sizeof header);
    return header;
}

void perf_ring_move_on(struct perf_ring *ring)
{
    ring->read += next_header(ring).size;
    __atomic_store_n(&ring->control->data_tail, ring->read, __ATOMIC_RELEASE);
}

static void read_sample(const struct perf_ring *ring, uint64_t at, struct perf_sample *sample)
{
    sample->weight = next_word(ring, &at);
    sample->registers = (struct registers){0};
    sample->stack_size = 0;
    if (next_word(ring, &at) == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    // Both processors number these in the same order.
    sample->registers.fp = next_word(ring, &at);
    sample->registers.link = ARCH_RETURN_ADDRESS_ON_TOP ? 0 : next_word(ring, &at);
    sample->registers.sp = next_word(ring, &at);
    sample->registers.pc = next_word(ring, &at);
    if (next_word(ring, &at) != SAMPLED_STACK_SIZE)
        return;
    for (size_t i = 0; i < SAMPLED_STACK_SIZE; i += sizeof(uint64_t)) {
        uint64_t word = next_word(ring, &at);

        memcpy(sample->stack + i, &word, sizeof word);
    }
    sample->stack_size = next_word(ring, &at);
}

bool perf_ring_read(struct perf_ring *ring, struct perf_sample *sample)
{
    struct perf_event_header header = {0};

    while (header.type != PERF_RECORD_SAMPLE && header.type != PERF_RECORD_LOST) {
        if (is_empty(ring))
            return false;
        uint64_t at = ring->read + sizeof header;

        header = next_header(ring);
        sample->lost = 0;
        if (header.type == PERF_RECORD_SAMPLE) {
            read_sample(ring, at, sample);
        } else if (header.type == PERF_RECORD_LOST) {
            next_word(ring, &at); // the event's id
            sample->lost = next_word(ring, &at);
        }
        perf_ring_move_on(ring);
    }
    return true;
}

int perf_ring_follow(struct perf_ring *ring, const struct perf_following *following, int processor)
{
    struct perf_event_attr attributes = {
        .type = cpu_time.type,
        .size = sizeof attributes,
        .config = cpu_time.config,
        .sample_period = following->period_ns,
        .sample_type =
            PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = ARCH_ALL_SAMPLED_REGISTERS,
        .sample_stack_user = following->stack_size,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .exclude_kernel = !following->with_kernel,
        .exclude_hv = true,
        .disabled = true,
        .enable_on_exec = true,
        .inherit = true,
        .context_switch = true,
        .task = true,
        .comm = true,
        .comm_exec = true,
        .mmap = true,
        .mmap2 = true,
        .mmap_data = true,
        .watermark = true,
        .wakeup_watermark = (uint32_t)(following->ring_size / 4),
    };
    int descriptor = (int)SYSTEM(perf_event_open, &attributes, following->pid, processor, -1,
                                 PERF_FLAG_FD_CLOEXEC);

    *ring = (struct perf_ring){.sees_kernel = following->with_kernel};
    if (descriptor >= 0)
        map_ring(ring, descriptor, following->ring_size);
    return descriptor;
}

int perf_event_keep_apart(uint32_t tid)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .exclude_kernel = true,
                                         .exclude_hv = true};

    return (int)SYSTEM(perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

// A word with the pid and the tid, and then the time: first in a sample, and last in other records.
static size_t identity_index(struct perf_event_header header)
{
    return header.type == PERF_RECORD_SAMPLE ? 1 : header.size / sizeof(uint64_t) - 2;
}

uint64_t perf_ring_next_time(const struct perf_ring *ring)
{
    if (is_empty(ring))
        return UINT64_MAX;
    uint64_t at = ring->read + (identity_index(next_header(ring)) + 1) * sizeof at;

    return next_word(ring, &at);
}

static const uint64_t *in_one_piece(const struct perf_ring *ring, size_t size, uint64_t *spare)
{
    const char *data = (const char *)ring->control + ring->control->data_offset;
    size_t start = ring->read & (ring->size - 1), first = ring->size - start;

    if (size <= first)
        return (const uint64_t *)(data + start);
    memcpy(spare, data + start, first);
    memcpy((char *)spare + first, data, size - first);
    return spare;
}

static void decode_stack(const uint64_t *words, struct perf_stack *stack)
{
    enum { LINK = ARCH_DWARF_FP + 1 };
    uintptr_t *general = stack->general;

    stack->registers = (struct registers){0};
    if (*words++ != PERF_SAMPLE_REGS_ABI_64)
        return;
    for (size_t i = 0; i <= ARCH_GENERAL_REGISTERS; i++)
        general[(size_t)ARCH_DWARF_NUMBER(i)] = *words++;
    stack->registers =
        (struct registers){general[ARCH_GENERAL_REGISTERS], general[ARCH_DWARF_SP],
                           general[ARCH_DWARF_FP], ARCH_RETURN_ADDRESS_ON_TOP ? 0 : general[LINK]};
    uint64_t room = *words++;

    stack->copy = (const char *)words;
    stack->size = room != 0 ? words[room / sizeof *words] : 0;
}

void perf_ring_decode(const struct perf_ring *ring, struct perf_record *record,
                      uint64_t spare[LARGEST_PERF_RECORD / sizeof(uint64_t)])
{
    struct perf_event_header header = next_header(ring);
    const uint64_t *words = in_one_piece(ring, header.size, spare);
    uint64_t ids = words[identity_index(header)];

    record->kind = RECORD_OTHER;
    record->time = words[identity_index(header) + 1];
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        record->kind = RECORD_SAMPLE;
        decode_stack(words + 3, &record->stack);
        break;
    case PERF_RECORD_SWITCH:
        record->kind = !(header.misc & PERF_RECORD_MISC_SWITCH_OUT)        ? RECORD_RUNS
                       : header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? RECORD_IS_PREEMPTED
                                                                           : RECORD_BLOCKS;
        break;
    case PERF_RECORD_MMAP2:
        record->kind = RECORD_MAPS;
        record->mapping = (struct perf_mapping){.start = words[2],
                                                .size = words[3],
                                                .offset = words[4],
                                                .inode = words[6],
                                                .is_code = words[8] & PROT_EXEC,
                                                .name = (const char *)(words + 9)};
        break;
    case PERF_RECORD_COMM: // this and the next two need not be about the thread that was running
        record->kind = header.misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXECUTES : RECORD_IS_NAMED;
        record->name = (const char *)(words + 2);
        ids = words[1];
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->kind = header.type == PERF_RECORD_FORK ? RECORD_STARTS : RECORD_ENDS;
        record->parent.pid = (uint32_t)(words[1] >> 32);
        record->parent.tid = (uint32_t)(words[2] >> 32);
        ids = words[2] << 32 | (uint32_t)words[1];
        break;
    default:
        break;
    }
    record->pid = (uint32_t)ids;
    record->tid = (uint32_t)(ids >> 32);
}
