#include "runtime/store/store.h"

#include <errno.h>
#include <string.h>

#include "runtime/os/clock.h"
#include "runtime/os/identity.h"
#include "runtime/os/system.h"
#include "runtime/store/children.h"
#include "runtime/store/extents.h"
#include "runtime/store/file.h"
#include "runtime/store/first_page.h"
#include "runtime/store/outlet.h"
#include "runtime/store/run.h"
#include "runtime/store/stream.h"
#include "trace_control.h"

enum {
    WRITE_OUT_MICROSECONDS = 1000000,
    SHARED_WRITE_OUT_MICROSECONDS = 10000000, // a file server may have thousands of ranks to serve
    WORK_BETWEEN_WRITE_OUTS = 20,             // at least this many times as long as one takes
};

static struct store {
    struct lock lock;
    struct trace_header *header, *header_for_children;
    uint64_t next_write_out;
    bool full, warned, awaits_status;
} store;

// By the time that a child makes its trace, its parent may have paused or resumed.
static struct {
    bool is_known; // in the child of a fork that ran its handlers
    uint64_t pause, order;
} at_fork;

// The process may be killed in the middle of a change, so the seal comes off first.
static void begin_change(void)
{
    lock_acquire(&store.lock);
    __atomic_store_n(&store.header->seal, 0, __ATOMIC_SEQ_CST);
}

// Once calls are being dropped, their counter changes without the lock and nothing can be sealed.
static void seal_if_finished(void)
{
    if ((store.header->flags & TRACE_PROCESS_EXITED) && store.header->losses == 0)
        __atomic_store_n(&store.header->seal, trace_header_seal(store.header), __ATOMIC_RELEASE);
}

static void end_change(void)
{
    seal_if_finished();
    lock_release(&store.lock);
}

static bool first_warning(void)
{
    bool first = !store.warned;

    store.warned = true;
    return first;
}

static const char *describe_error(int error)
{
    switch (error) {
    case -ENODEV:
        return "Not a regular file";
    case -ENOTTY:
        return "Not a pipe, a socket or a regular file";
    case -ENXIO:
        return "Nothing is reading it";
    case -ETIME:
        return "Its reader has stalled";
    default:
        return string_for_error(error);
    }
}

static void warn_of_no_trace(int error, bool first)
{
    if ((error == -ENODEV && string_equals(file_path(), "/dev/null")) ||
        (!first && outlet.is_chosen && outlet.inode == 0))
        return;
    WARN("cannot write ", file_path(), ": ", describe_error(error),
         ". The program runs unprofiled; point CPROF_OUTPUT into a directory that it can write.");
}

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
    header->flags |= (run.named_by_pid ? TRACE_PROCESS_NAMED_BY_PID : 0) |
                     (extents_are_buffered() ? TRACE_PROCESS_BUFFERED : 0);
    header->machine = ARCH_MACHINE;
    header->clock = clock_kind;
    header->femtoseconds_per_tick = clock_femtoseconds_per_tick();
    header->last_ticks = clock_now();
    if (header->start_ticks == 0)
        header->start_ticks = header->last_ticks;
    header->start_unix_ns =
        clock_read_ns(CLOCK_REALTIME) - clock_ns_in(header->last_ticks - header->start_ticks);
}

static void fill_first_page(const struct trace_header *settings, bool first)
{
    struct trace_header *header = &store_first_page.header;
    struct trace_control *control = &store_first_page.control;
    struct trace_segment *outcome = &store_first_page.outcome.segment;

    fill_header(header, settings);
    header->flags |= first ? TRACE_PROCESS_FIRST : 0;
    control->segment.type = TRACE_SEGMENT_CONTROL;
    control->segment.size = TRACE_ALIGNMENT;
    control->segment.check = trace_segment_check(&control->segment, sizeof *header);
    outcome->type = TRACE_SEGMENT_OUTCOME;
    outcome->size = sizeof store_first_page.outcome;
    outcome->check = trace_segment_check(outcome, TRACE_OUTCOME_OFFSET);
    control->order = at_fork.order;
    if (trace_is_paused(at_fork.pause))
        trace_set_paused(control, true, header->start_ticks);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    memcpy(header->magic, TRACE_MAGIC, sizeof header->magic);
}

static void write_out(bool is_last);

bool store_open(const struct trace_header *settings)
{
    struct trace_header *parent = store.header_for_children;
    bool first = !run.started;
    char *address = NULL;

    store_before_fork();
    at_fork.is_known = false;
    file_close();
    extents_abandon();
    // What troubled the parent will trouble its children.
    store = (struct store){.warned = store.warned};
    int error = file_create();

    if (error == 0 && (error = extents_start(&address)) != 0)
        file_discard();
    if (error != 0 && parent != NULL) {
        __atomic_store_n(&parent->seal, 0, __ATOMIC_SEQ_CST);
        // One warning does for all the children of a server.
        store.warned |= __atomic_fetch_add(&parent->lost_children, 1, __ATOMIC_SEQ_CST) != 0;
    }
    extents_abandon_header();
    if (error != 0) {
        if (first_warning())
            warn_of_no_trace(error, first);
        return false;
    }
    store.header = &store_first_page.header;
    store.header_for_children = (struct trace_header *)address;
    fill_first_page(settings, first);
    stream_start();
    if (extents_are_buffered())
        write_out(false);
    store.next_write_out = 0;
    return true;
}

static const char *describe(enum trace_loss loss)
{
    switch (loss) {
    case TRACE_LOSS_FILE:
        return "the file cannot grow";
    case TRACE_LOSS_MEMORY:
        return "memory ran out";
    case TRACE_LOSS_DEPTH:
        return "calls are nested past the depth limit";
    case TRACE_LOSS_SAMPLES:
        return "there is too little lockable memory for samples (see ulimit -l)";
    case TRACE_LOSS_ROWS:
        return "there is no room for more measurements of the heap or of locks";
    case TRACE_LOSS_TIMELINE:
        return "there is no room for more of the timeline";
    case TRACE_LOSS_CLONE:
        return "the calls of a task made by clone with CLONE_VM cannot be recorded";
    case TRACE_LOSS_NAMES:
        return "the program's names are past their limit";
    default:
        return "suspended stacks are past their limit";
    }
}

static void note_loss(enum trace_loss loss, int error)
{
    if (store.header->losses == 0)
        store.header->loss_errno = -error;
    store.header->losses |= loss;
    if (first_warning())
        WARN(file_path(), " will be incomplete: ", describe(loss), error != 0 ? ": " : "",
             error != 0 ? string_for_error(error) : "", ". The program runs on.");
}

void store_note_loss(enum trace_loss loss, int error)
{
    begin_change();
    note_loss(loss, error);
    end_change();
}

void store_note_probe(enum trace_probe probe)
{
    begin_change();
    store.header->probes |= probe;
    end_change();
}

void store_note_flag(enum trace_process_flag flag)
{
    begin_change();
    store.header->flags |= flag;
    end_change();
}

void store_drop_call(void)
{
    __atomic_fetch_add(&store.header->dropped_calls, 1, __ATOMIC_RELAXED);
}

static void publish(struct trace_segment *segment, size_t size)
{
    uint64_t offset = store.header->length;

    segment->size = (uint32_t)size;
    segment->check = trace_segment_check(segment, offset);
    if (segment->type == TRACE_SEGMENT_COMMAND || segment->type == TRACE_SEGMENT_MODULE ||
        segment->type == TRACE_SEGMENT_NAME)
        *(uint64_t *)(segment + 1) = trace_seal(trace_payload_hash(segment));
    __atomic_store_n(&store.header->length, offset + size, __ATOMIC_RELEASE);
}

void *store_append(const struct trace_segment *contents, size_t least, size_t most)
{
    struct trace_segment *segment = NULL;

    begin_change();
    while (segment == NULL && !store.full) {
        size_t size = (most + TRACE_ALIGNMENT - 1) / TRACE_ALIGNMENT * TRACE_ALIGNMENT;
        char *address = NULL;
        int error = extents_take(store.header->length, &size, &address);

        if (error != 0) {
            store.full = true;
            note_loss(TRACE_LOSS_FILE, error);
        } else if (size < least) {
            ((struct trace_segment *)address)->type = TRACE_SEGMENT_PADDING;
            publish((struct trace_segment *)address, size);
        } else {
            segment = memcpy(address, contents, least);
            publish(segment, size);
        }
    }
    end_change();
    return segment;
}

static void note_the_time(void)
{
    store.header->femtoseconds_per_tick = clock_femtoseconds_per_tick();
    store.header->last_ticks = clock_now();
}

static void write_out(bool is_last)
{
    uint64_t least =
        clock_ticks_in(file_is_shared() ? SHARED_WRITE_OUT_MICROSECONDS : WRITE_OUT_MICROSECONDS);
    uint64_t began = clock_now();
    bool waits = trace_has_ended(store.header, &store_first_page.outcome);
    int error =
        outlet.is_chosen ? stream_send(is_last, waits) : extents_write_out(store.header->length);
    uint64_t now = clock_now(), rest = (now - began) * WORK_BETWEEN_WRITE_OUTS;

    // A full pipe is tried again soon.
    store.next_write_out = now + (rest > least || error == -EAGAIN ? rest : least);
    if (error != 0 && !outlet.is_chosen)
        note_loss(TRACE_LOSS_FILE, error);
    else if (error != 0 && error != -EAGAIN && first_warning())
        WARN("the trace in ", file_path(), " will be incomplete: ", describe_error(error), ".");
}

void store_refresh(void)
{
    begin_change();
    note_the_time();
    if (extents_are_buffered() && store.header->last_ticks > store.next_write_out)
        write_out(false);
    end_change();
}

void store_flush(void)
{
    begin_change();
    note_the_time();
    if (extents_are_buffered())
        write_out(false);
    end_change();
}

// The mappings outlive the file's name, so all that was recorded can be written again.
static void rescue_deleted_file(void)
{
    int error = file_recreate();

    if (error == 0) {
        extents_become_buffered();
        store.header->seal = 0;
        store.header->flags |= TRACE_PROCESS_BUFFERED;
    }
    if (first_warning())
        WARN(file_path(), " was deleted while the program ran",
             error == 0 ? ", and has been written again." : ", and cannot be written again: ",
             error == 0 ? "" : string_for_error(error));
}

// Leaves the file as it should be if nothing more happens.
static void close_out(void)
{
    if (!outlet.is_chosen && file_was_deleted())
        rescue_deleted_file();
    seal_if_finished();
    if (extents_are_buffered())
        write_out(true);
    if (!outlet.is_chosen)
        extents_trim(store.header->length);
}

void store_finish(void)
{
    begin_change();
    note_the_time();
    // A stream must look whole only once its last frame is there.
    bool ends_later = outlet.is_chosen && store.awaits_status;

    if (ends_later)
        write_out(true);
    store.header->flags |= TRACE_PROCESS_EXITED;
    if (!ends_later)
        close_out();
    end_change();
    if (!outlet.is_chosen && store.header->flags & TRACE_PROCESS_FIRST)
        children_settle_all();
}

void store_await_status(void)
{
    store.awaits_status = true;
}

void store_note_ending_in_place(uint32_t ending)
{
    __atomic_store_n(&store_first_page.outcome.ending, ending, __ATOMIC_SEQ_CST);
}

void store_note_ending(uint32_t ending)
{
    begin_change();
    store_note_ending_in_place(ending != 0 ? ending | TRACE_ENDING_FLUSHED : 0);
    if (ending == 0 && extents_are_buffered())
        write_out(true);
    if (ending == 0)
        extents_untrim();
    else if (extents_are_buffered() || !(store.header->flags & TRACE_PROCESS_EXITED))
        close_out();
    end_change();
}

void store_before_fork(void)
{
    if (at_fork.is_known)
        return;
    at_fork.order = __atomic_load_n(&store_first_page.control.order, __ATOMIC_SEQ_CST);
    at_fork.pause = __atomic_load_n(&store_first_page.control.pause, __ATOMIC_SEQ_CST);
}

void store_close_descriptor(void)
{
    at_fork.is_known = true;
    file_close();
}
