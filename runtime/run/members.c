#include "runtime/run/members.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "runtime/os/clock.h"
#include "runtime/os/system.h"
#include "runtime/run/guard.h"
#include "runtime/run/trace_create.h"
#include "trace_control.h"
#include "trace_snapshot.h"

struct search {
    const struct member *one;
    member_visitor *visit;
    void *context;
};

static bool read_start(struct member *member)
{
    struct trace_control *control = &member->control;
    uint64_t offset = sizeof member->header;

    if (SYSTEM(pread64, member->descriptor, control, sizeof *control, offset) != sizeof *control ||
        control->segment.type != TRACE_SEGMENT_CONTROL ||
        control->segment.check != trace_segment_check(&control->segment, offset))
        *control = (struct trace_control){0};
    member->outcome = trace_file_read_outcome(member->descriptor);
    return trace_file_read_open_header(member->descriptor, &member->header);
}

int member_open(struct member *member, const char *path, int flags)
{
    int descriptor = flags == O_RDWR ? guard_open(path) : path_open_regular(path, flags);

    return member_adopt(member, path, descriptor);
}

int member_adopt(struct member *member, const char *path, int descriptor)
{
    *member = (struct member){.path = path, .descriptor = descriptor};
    if (descriptor < 0)
        return descriptor;
    bool is_written = trace_file_is_written(member->descriptor);

    if (!read_start(member)) {
        member_close(member);
        return -ENODEV;
    }
    member->is_running = (is_written && !trace_has_ended(&member->header, &member->outcome)) ||
                         trace_file_has_sampler(descriptor);
    return 0;
}

void member_close(struct member *member)
{
    if (member->descriptor >= 0)
        SYSTEM(close, member->descriptor);
    member->descriptor = -1;
}

void member_settle(struct member *member, uint32_t ending)
{
    const struct trace_outcome *outcome = &member->outcome;

    // One that was reaped before is of an earlier process with the same pid.
    if (outcome->segment.size == 0 || member->header.flags & TRACE_PROCESS_SNAPSHOT ||
        outcome->ending & TRACE_ENDING_REAPED)
        return;
    if (ending != 0) {
        ending |=
            TRACE_ENDING_REAPED | (outcome->ending & (TRACE_ENDING_EXEC | TRACE_ENDING_FLUSHED));
        system_write_at(member->descriptor, &ending, sizeof ending,
                        TRACE_OUTCOME_OFFSET + offsetof(struct trace_outcome, ending));
    }
    // The sampler may not be done with the file, and gives the room back itself.
    if (!(member->header.flags & TRACE_PROCESS_SAMPLED_OUTSIDE))
        member_trim(member);
}

bool member_trim(struct member *member)
{
    struct stat status = {0};

    // The length is read again, now that it cannot grow.
    if (!trace_file_is_abandoned(member->descriptor) ||
        !trace_file_read_open_header(member->descriptor, &member->header) ||
        SYSTEM(fstat, member->descriptor, &status) != 0)
        return false;
    if ((uint64_t)status.st_size > member->header.length &&
        !trace_size_means_batches(&member->header, status.st_size))
        SYSTEM(ftruncate, member->descriptor, member->header.length);
    return true;
}

// One that has been silent for long is gone; or if it still has its lock, stopped.
bool member_await_sampler(const struct member *member, uint64_t moment, struct trace_header *header)
{
    enum { LONGEST_SILENCE_NS = 200000000, LONGEST_DELAY_NS = 1000000000, PAUSE_NS = 250000 };

    while (trace_file_read_open_header(member->descriptor, header)) {
        uint64_t silence = header->sampled_until != 0
                               ? clock_read_ns(CLOCK_MONOTONIC) - header->sampled_until
                               : clock_read_ns(CLOCK_REALTIME) - header->start_unix_ns;

        if (!(header->flags & TRACE_PROCESS_SAMPLED_OUTSIDE) || header->sampled_until >= moment ||
            silence > (trace_file_has_sampler(member->descriptor) ? LONGEST_DELAY_NS
                                                                  : LONGEST_SILENCE_NS))
            return true;
        SYSTEM(nanosleep, &(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    }
    return false;
}

uint64_t member_now(const struct member *member)
{
    return member->header.clock == TRACE_CLOCK_MONOTONIC ? clock_read_ns(CLOCK_MONOTONIC)
                                                         : arch_counter();
}

struct trace_control *member_map_control(const struct member *member)
{
    if (member->control.segment.size == 0 || (member->header.flags & TRACE_PROCESS_BUFFERED))
        return NULL;
    long page = SYSTEM(mmap, NULL, FIRST_PAGE_USED, PROT_READ | PROT_WRITE, MAP_SHARED,
                       member->descriptor, 0);

    return page < 0 ? NULL : (struct trace_control *)(page + sizeof member->header);
}

void member_unmap_control(struct trace_control *control)
{
    SYSTEM(munmap, (char *)control - sizeof(struct trace_header), FIRST_PAGE_USED);
}

static int consider(const struct text *path, void *context)
{
    static struct member member;
    const struct search *search = context;
    const struct trace_header *one = &search->one->header;
    const char *name = string_file_name(path->data);

    bool is_named = bytes_contain(name, strlen(name), run_infix(one->run_id).text);
    bool is_first_of_one =
        !(one->flags & TRACE_PROCESS_FIRST) && string_after(search->one->path, path->data) != NULL;

    if (!is_named && !is_first_of_one && !(one->flags & TRACE_PROCESS_NAMED_BY_PID))
        return 0;
    int error = member_open(&member, path->data, O_RDONLY);

    // A file that has no header yet will look for the run's orders once it has one.
    if (error != 0)
        return is_named && error != -ENODEV && error != -ENOENT &&
                       !bytes_contain(name, strlen(name), TRACE_SNAPSHOT_SUFFIX)
                   ? search->visit(&member, error, search->context)
                   : 0;
    if (member.header.run_id == one->run_id && member.header.image_id != one->image_id &&
        !(member.header.flags & TRACE_PROCESS_SNAPSHOT))
        error = search->visit(&member, 0, search->context);
    member_close(&member);
    return error;
}

int members_visit(const struct member *one, member_visitor *visit, void *context)
{
    return path_visit_neighbours(one->path, consider, &(struct search){one, visit, context});
}

void control_obey(struct trace_control *control, uint64_t order, uint64_t now)
{
    uint64_t seen = __atomic_load_n(&control->order, __ATOMIC_SEQ_CST);

    while (seen < order && !__atomic_compare_exchange_n(&control->order, &seen, order, false,
                                                        __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        continue;
    // Whoever sets the state last has also seen the latest order.
    do {
        seen = __atomic_load_n(&control->order, __ATOMIC_SEQ_CST);
        trace_set_paused(control, seen & 1, now);
    } while (seen != __atomic_load_n(&control->order, __ATOMIC_SEQ_CST));
}
