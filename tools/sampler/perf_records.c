#include "tools/sampler/perf_records.h"

#include "runtime/os/system.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

static void ask_for_history(struct perf_event_attr *attributes)
{
    attributes->context_switch = attributes->task = true;
    attributes->comm = attributes->comm_exec = true;
    attributes->mmap = attributes->mmap2 = attributes->mmap_data = true;
}

int perf_event_follow(const struct perf_following *following, const struct perf_event *event,
                      uint32_t tid, int processor)
{
    // The kernel's frames at a fault or a switch are always the same, and would hide the program's.
    bool is_in_kernel_code = !event || event->type == PERF_TYPE_HARDWARE;
    struct perf_event_attr attributes = {
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_PERIOD |
                       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
        .sample_regs_user = ARCH_ALL_SAMPLED_REGISTERS,
        .sample_stack_user = following->stack_size,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .exclude_callchain_user = true,
        .exclude_callchain_kernel = !following->with_kernel || !is_in_kernel_code,
        .disabled = !following->is_at_once,
        .enable_on_exec = !following->is_at_once,
        .inherit = true,
        .watermark = true,
        .wakeup_watermark = (uint32_t)(following->ring_size / 4),
    };
    int descriptor = -ENOENT;

    if (!event)
        ask_for_history(&attributes);
    // Of a hybrid processor's PMUs, only one has this core.
    for (unsigned pmu = 0; descriptor == -ENOENT && pmu < perf_event_pmu_count(event); pmu++) {
        if (!perf_event_describe(event, pmu, 1000000000 / following->period_ns,
                                 following->with_kernel, &attributes))
            return -EACCES;
        if (!event)
            attributes.sample_period = following->events.has_cpu_time ? following->period_ns : 0;
        descriptor =
            (int)SYSTEM(perf_event_open, &attributes, tid, processor, -1, PERF_FLAG_FD_CLOEXEC);
    }
    return descriptor;
}

struct perf_reading perf_event_read(int descriptor)
{
    struct perf_reading reading = {0};

    SYSTEM(read, descriptor, &reading, sizeof reading);
    return reading;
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

// A word with the pid and the tid, then the time, then the event: first in a sample, and last in
// other records.
static size_t identity_index(struct perf_event_header header)
{
    return header.type == PERF_RECORD_SAMPLE ? 1 : header.size / sizeof(uint64_t) - 3;
}

uint64_t perf_ring_next_time(const struct perf_ring *ring)
{
    if (perf_ring_is_empty(ring))
        return UINT64_MAX;
    uint64_t at = ring->read + (identity_index(perf_ring_next_header(ring)) + 1) * sizeof at;

    return perf_ring_next_word(ring, &at);
}

uint64_t perf_ring_next_loss(const struct perf_ring *ring)
{
    uint64_t at = ring->read + 2 * sizeof at; // past the header and the event's id

    return perf_ring_next_header(ring).type == PERF_RECORD_LOST ? perf_ring_next_word(ring, &at)
                                                                : 0;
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
    uint64_t depth = *words++;

    // The chain starts with a word that says that it is the kernel's.
    stack->kernel = words + 1;
    stack->kernel_depth = depth != 0 ? depth - 1 : 0;
    words += depth;
    stack->registers = (struct registers){0};
    stack->size = 0;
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
    struct perf_event_header header = perf_ring_next_header(ring);
    const uint64_t *words = in_one_piece(ring, header.size, spare);
    uint64_t ids = words[identity_index(header)];

    record->kind = RECORD_OTHER;
    record->counted = NULL;
    record->time = words[identity_index(header) + 1];
    record->event = words[identity_index(header) + 2];
    record->running = (uint32_t)(ids >> 32);
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        record->kind = RECORD_SAMPLE;
        record->weight = words[4];
        decode_stack(words + 5, &record->stack);
        break;
    case PERF_RECORD_THROTTLE:
        record->kind = RECORD_IS_THROTTLED;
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
                                                .name = (const char *)(words + 9),
                                                .time = record->time};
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
