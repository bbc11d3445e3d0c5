#include "runtime/store/first_page.h"

#include <string.h>

#include "runtime/os/clock.h"
#include "runtime/os/identity.h"
#include "runtime/os/system.h"
#include "runtime/run/run.h"
#include "trace_control.h"

struct first_page store_first_page;

// By the time that a child makes its trace, its parent may have paused or resumed.
static struct {
    bool is_known; // in the child of a fork that ran its handlers
    uint64_t pause, order;
} at_fork;

static void fill_header(struct trace_header *header, const struct trace_header *settings)
{
    *header = *settings;
    header->version = TRACE_VERSION;
    header->header_size = sizeof *header;
    header->run_id = run.id;
    header->image_id = system_random();
    header->length = FIRST_PAGE_USED;
    header->pid = (uint32_t)SYSTEM(getpid, 0);
    header->parent_pid = (uint32_t)SYSTEM(getppid, 0);
    header->kernel_start_time = identity_start_time(header->pid);
    header->rank = run.job.rank;
    header->job_size = run.job.size;
    header->job_id = run.job.id;
    header->array_id = run.job.task.array;
    header->array_task = run.job.task.number;
    header->flags |= run.named_by_pid ? TRACE_PROCESS_NAMED_BY_PID : 0;
    header->machine = ARCH_MACHINE;
    header->clock = clock_kind;
    header->femtoseconds_per_tick = clock_femtoseconds_per_tick();
    header->last_ticks = clock_now();
    if (header->start_ticks == 0)
        header->start_ticks = header->last_ticks;
    header->start_unix_ns =
        clock_read_ns(CLOCK_REALTIME) - clock_ns_in(header->last_ticks - header->start_ticks);
}

void first_page_fill(const struct trace_header *settings, uint32_t flags, uint64_t counted_by)
{
    struct trace_header *header = &store_first_page.header;
    struct trace_control *control = &store_first_page.control;
    struct trace_segment *outcome = &store_first_page.outcome.segment;

    fill_header(header, settings);
    header->flags |= flags;
    header->replaced_runs = flags & TRACE_PROCESS_FIRST ? run.replaced_runs : 0;
    header->counted_by = counted_by;
    control->segment.type = TRACE_SEGMENT_CONTROL;
    control->segment.size = TRACE_ALIGNMENT;
    control->segment.check = trace_segment_check(&control->segment, sizeof *header);
    outcome->type = TRACE_SEGMENT_OUTCOME;
    outcome->size = sizeof store_first_page.outcome;
    outcome->check = trace_segment_check(outcome, TRACE_OUTCOME_OFFSET);
    at_fork.is_known = false;
    control->order = at_fork.order;
    if (trace_is_paused(at_fork.pause))
        trace_set_paused(control, true, header->start_ticks);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    memcpy(header->magic, TRACE_MAGIC, sizeof header->magic);
}

void first_page_before_fork(void)
{
    if (at_fork.is_known)
        return;
    at_fork.order = __atomic_load_n(&store_first_page.control.order, __ATOMIC_SEQ_CST);
    at_fork.pause = __atomic_load_n(&store_first_page.control.pause, __ATOMIC_SEQ_CST);
}

void first_page_after_fork(void)
{
    at_fork.is_known = true;
}
