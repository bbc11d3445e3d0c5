#include "tools/sampler/shared_trace.h"

#include "analyzer/base/memory.h"
#include "runtime/os/system.h"
#include "runtime/run/guard.h"
#include "runtime/run/trace_create.h"
#include "tools/sampler/mapped_files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SMALLEST_MAPPING = 4 << 20 };

static bool reach(struct shared_trace *trace, uint64_t length)
{
    if (length > trace->mapped) {
        uint64_t size = length < SMALLEST_MAPPING / 2 ? SMALLEST_MAPPING : 2 * length;
        void *bytes = size < length ? MAP_FAILED
                                    : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
                                           trace->member.descriptor, 0);

        if (bytes == MAP_FAILED)
            return false;
        // Or the kernel would read ahead in large pages, each of which needs many blocks at once.
        madvise(bytes, size, MADV_RANDOM);
        if (trace->bytes)
            munmap(trace->bytes, trace->mapped);
        trace->bytes = bytes;
        trace->mapped = size;
    }
    trace->length = length > trace->length ? length : trace->length;
    return true;
}

bool shared_trace_refresh(struct shared_trace *trace)
{
    const struct trace_header *header = shared_header(trace);
    uint64_t length = __atomic_load_n(&header->length, __ATOMIC_ACQUIRE);
    struct stat status;

    trace->is_lost |= header->image_id != trace->member.header.image_id ||
                      header->flags & TRACE_PROCESS_BUFFERED ||
                      (length > trace->length && (fstat(trace->member.descriptor, &status) != 0 ||
                                                  length > (uint64_t)status.st_size)) ||
                      !reach(trace, length);
    return !trace->is_lost;
}

uint64_t shared_trace_next(const struct shared_trace *trace, uint64_t *offset,
                           struct trace_segment *head)
{
    *offset = *offset != 0 ? *offset : FIRST_PAGE_USED;
    for (uint64_t start; (start = *offset) + TRACE_ALIGNMENT <= trace->length;) {
        memcpy(head, trace->bytes + start, sizeof *head);

        bool is_sound = head->check == trace_segment_check(head, start) && head->size != 0 &&
                        head->size % TRACE_ALIGNMENT == 0 && head->size <= trace->length - start;

        *offset += is_sound ? head->size : TRACE_ALIGNMENT;
        if (is_sound)
            return start;
    }
    return 0;
}

// One `cprof run` may be inside another, and both then see the mapping.
static bool accept_invitation(struct shared_trace *trace)
{
    struct trace_segment head;

    for (uint64_t next = 0, offset; (offset = shared_trace_next(trace, &next, &head)) != 0;) {
        struct trace_invitation *invitation = (void *)(trace->bytes + offset);

        if (head.type == TRACE_SEGMENT_INVITATION &&
            invitation->sampler_pid == (uint32_t)getpid() && !invitation->is_accepted) {
            invitation->is_accepted = true;
            trace->invitation = *invitation;
            return true;
        }
    }
    return false;
}

bool shared_trace_open(struct shared_trace *trace, uint32_t pid, const struct perf_mapping *mapping)
{
    const struct trace_header *header = &trace->member.header;

    *trace = (struct shared_trace){0};
    if (member_adopt(&trace->member, memory_copy_string(mapping->name),
                     open_as_seen_by(pid, mapping, guard_open)) == 0 &&
        header->pid == pid && trace_invitation_offset(header->image_id) == mapping->offset &&
        reach(trace, FIRST_PAGE_USED) && shared_trace_refresh(trace) && accept_invitation(trace))
        return true;
    shared_trace_close(trace);
    return false;
}

bool shared_trace_take(struct shared_trace *trace, const char *path)
{
    *trace = (struct shared_trace){.is_alone = true};
    if (member_open(&trace->member, memory_copy_string(path), O_RDWR) == 0 &&
        reach(trace, FIRST_PAGE_USED) && shared_trace_refresh(trace))
        return true;
    shared_trace_close(trace);
    return false;
}

void shared_trace_lock(const struct shared_trace *trace, bool is_held)
{
    fcntl(trace->member.descriptor, F_OFD_SETLK,
          &(struct flock){
              .l_type = is_held ? F_WRLCK : F_UNLCK, .l_start = TRACE_SAMPLER_LOCK, .l_len = 1});
}

// Returns where the room starts, or 0.
static uint64_t claim(struct shared_trace *trace, uint64_t size)
{
    uint64_t *claimed = &shared_control(trace)->claimed;
    uint64_t length = __atomic_load_n(&shared_header(trace)->length, __ATOMIC_SEQ_CST);

    if (trace->is_alone) // it may have been killed while it held the end
        __atomic_store_n(claimed, length, __ATOMIC_SEQ_CST);
    if (length < trace->length || length % TRACE_ALIGNMENT != 0 ||
        !__atomic_compare_exchange_n(claimed, &length, length + size, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST))
        return 0;
    return length;
}

void *new_segment(enum trace_segment_type type, size_t size, uint32_t thread)
{
    size = (size + TRACE_ALIGNMENT - 1) / TRACE_ALIGNMENT * TRACE_ALIGNMENT;

    struct trace_segment *segment = memory_allocate(1, size);

    *segment = (struct trace_segment){type, (uint32_t)size, thread, 0};
    return segment;
}

void shared_trace_store(const struct shared_trace *trace, uint64_t offset, const void *bytes,
                        size_t size)
{
    uint64_t *words = (uint64_t *)(trace->bytes + offset), word;

    for (size_t at = 0; at < size; at += sizeof word) {
        memcpy(&word, (const char *)bytes + at, sizeof word);
        __atomic_store_n(words++, word, __ATOMIC_RELEASE);
    }
}

uint64_t shared_trace_append(struct shared_trace *trace, struct trace_segment *contents)
{
    uint64_t offset = claim(trace, contents->size), end = offset + contents->size;

    if (offset == 0)
        return 0;
    contents->check = trace_segment_check(contents, offset);
    // Unlike a store to the mapping, this makes the file longer, and fails without a signal.
    trace->append_error =
        system_write_at(trace->member.descriptor, contents, contents->size, offset);
    if (trace->append_error != 0 || !reach(trace, end)) {
        __atomic_compare_exchange_n(&shared_control(trace)->claimed, &end, offset, false,
                                    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
        return 0;
    }
    // Unless the process has appended more meanwhile.
    __atomic_compare_exchange_n(&shared_header(trace)->length, &(uint64_t){offset}, end, false,
                                __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    return offset;
}

void shared_trace_note_end(struct shared_trace *trace, uint64_t time)
{
    struct trace_header *header = shared_header(trace);

    if (header->clock == TRACE_CLOCK_MONOTONIC && time > header->last_ticks)
        header->last_ticks = time;
}

void shared_trace_seal(struct shared_trace *trace)
{
    struct trace_header *header = shared_header(trace);

    if (trace->append_error != 0) {
        header->loss_errno =
            header->losses != 0 ? header->loss_errno : (uint32_t)-trace->append_error;
        shared_outcome(trace)->sampling |= TRACE_SAMPLING_CUT;
    }
    if (header->flags & (TRACE_PROCESS_EXITED | TRACE_PROCESS_WITHOUT_RUNTIME) &&
        header->losses == 0)
        __atomic_store_n(&header->seal, trace_header_seal(header), __ATOMIC_RELEASE);
    guard_lower(trace->member.descriptor);
}

void shared_trace_close(struct shared_trace *trace)
{
    if (trace->bytes)
        munmap(trace->bytes, trace->mapped);
    member_close(&trace->member);
    free((char *)trace->member.path);
}
