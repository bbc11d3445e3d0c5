#include "runtime/store/store.h"

#include <errno.h>
#include <string.h>

#include "runtime/os/clock.h"
#include "runtime/os/system.h"
#include "runtime/os/usage.h"
#include "runtime/run/exec_loss.h"
#include "runtime/run/output_pipe.h"
#include "runtime/run/run.h"
#include "runtime/store/children.h"
#include "runtime/store/describe.h"
#include "runtime/store/extents.h"
#include "runtime/store/file.h"
#include "runtime/store/first_page.h"
#include "runtime/store/process_counts.h"
#include "runtime/store/stream.h"
#include "trace_sampling.h"

enum {
    WRITE_OUT_MICROSECONDS = 1000000,
    SHARED_WRITE_OUT_MICROSECONDS = 10000000, // a file server may have thousands of ranks to serve
    ASSESSMENT_MICROSECONDS = 10000,
    WORK_BETWEEN_ASSESSMENTS = 100,
    WORK_BETWEEN_WRITE_OUTS = 20, // at least this many times as long as one takes
};

static struct store {
    struct lock lock;
    struct trace_header *header;
    uint64_t image_id, length; // as the header should have them
    uint64_t next_write_out, next_assessment;
    uint64_t
        children_cpu_ns; // when the trace was made, if the process samples itself without hooks
    uint32_t foreseen_losses; // of the program that it is about to execute
    bool full, warned, awaits_status, is_overwritten;
    bool is_shared; // the sampler appends too, so the header's length may be greater than `length`
} store;

static bool first_warning(void)
{
    bool first = !store.warned;

    store.warned = true;
    return first;
}

// Root's `cp` can put another file's bytes under the mappings. What was recorded is then gone.
static void check_for_overwriting(void)
{
    struct trace_header *header = store.header;

    if (store.is_overwritten ||
        (header->image_id == store.image_id && (header->length == store.length || store.is_shared)))
        return;
    if (memcmp(header->magic, TRACE_MAGIC, sizeof header->magic) == 0) {
        header->seal = 0;
        header->losses |= TRACE_LOSS_OVERWRITTEN;
    }
    store.full = true;
    store.is_shared = false;
    __atomic_store_n(&store.is_overwritten, true, __ATOMIC_RELAXED);
    extents_abandon();
    extents_abandon_header();
    file_close();
    if (first_warning())
        WARN(file_path(), " was overwritten while the program ran, and its profile is lost. The "
                          "program runs on unprofiled.");
}

// The process may be killed in the middle of a change, so the seal comes off first.
static void begin_change(void)
{
    lock_acquire(&store.lock);
    check_for_overwriting();
    __atomic_store_n(&store.header->seal, 0, __ATOMIC_SEQ_CST);
}

// Once calls are being dropped, their counter changes without the lock and nothing can be sealed.
static void seal_if_finished(void)
{
    if ((store.header->flags & TRACE_PROCESS_EXITED) && store.header->losses == 0 &&
        !store.is_shared)
        __atomic_store_n(&store.header->seal, trace_header_seal(store.header), __ATOMIC_RELEASE);
}

static void end_change(void)
{
    seal_if_finished();
    lock_release(&store.lock);
}

static void warn_of_no_trace(int error, bool first)
{
    if ((error == -ENODEV && string_equals(file_path(), "/dev/null")) ||
        (!first && output_pipe.is_chosen && output_pipe.inode == 0))
        return;
    WARN("cannot write ", file_path(), ": ", describe_error(error),
         ". The program runs unprofiled; point CPROF_OUTPUT into a directory that it can write.");
}

static bool write_out(bool is_last);

bool store_open(const struct trace_header *settings)
{
    bool first = !run.started, others_failed = false;
    char *address = NULL;

    first_page_before_fork();
    file_close();
    extents_abandon();
    // What troubled the parent will trouble its children.
    store = (struct store){.warned = store.warned};
    int error = file_create();

    if (error == 0 && (error = extents_start(&address)) != 0)
        file_discard();
    uint64_t counted_by = error != 0 || !first ? process_counts_enter(error, &others_failed) : 0;

    // One warning does for all the children of a server.
    store.warned |= others_failed;
    extents_abandon_header();
    if (error != 0) {
        if (first_warning())
            warn_of_no_trace(error, first);
        return false;
    }
    uint32_t flags =
        (first ? TRACE_PROCESS_FIRST : 0) | (extents_are_buffered() ? TRACE_PROCESS_BUFFERED : 0);

    store.header = &store_first_page.header;
    first_page_fill(settings, flags, counted_by);
    store.image_id = store.header->image_id;
    store.length = store.header->length;
    if (settings->flags & TRACE_PROCESS_WITHOUT_HOOKS)
        store.children_cpu_ns = usage_children_cpu_ns();
    process_counts_open(extents_are_buffered() ? NULL : address);
    if (first && run.foreign != NULL)
        WARN(file_path(), " was not a trace of this user's, and has been moved to ", run.foreign,
             ".");
    file_guard(!extents_are_buffered());
    stream_start();
    if (extents_are_buffered())
        write_out(false);
    store.next_write_out = 0;
    return true;
}

void store_note_loss_in_place(enum trace_loss loss)
{
    __atomic_store_n(&store.header->seal, 0, __ATOMIC_SEQ_CST);
    __atomic_fetch_or(&store.header->losses, loss, __ATOMIC_SEQ_CST);
}

static void note_loss(enum trace_loss loss, int error)
{
    if (store.header->losses == 0)
        store.header->loss_errno = -error;
    store_note_loss_in_place(loss);
    if (first_warning())
        WARN(file_path(), " will be incomplete: ", describe_loss(loss), error != 0 ? ": " : "",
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
    first_page_set_flag(flag);
    end_change();
}

void store_note_hooks(const struct trace_header *timing)
{
    begin_change();
    if (timing != NULL) {
        store.header->timing = timing->timing;
        store.header->sample_hz = timing->sample_hz;
        first_page_set_flag(timing->flags);
    }
    first_page_clear_flag(TRACE_PROCESS_WITHOUT_HOOKS);
    end_change();
}

void store_drop_call(void)
{
    __atomic_fetch_add(&store.header->dropped_calls, 1, __ATOMIC_RELAXED);
}

// Keeps the sampler from taking room, and moves `store.length` past what it has taken. The sampler
// may still raise the header's length, but no further than that.
static int hold_end(void)
{
    if (!store.is_shared)
        return 0;
    uint64_t claimed =
        __atomic_fetch_or(&store_first_page.control.claimed, TRACE_CLAIM_HELD, __ATOMIC_SEQ_CST);

    store.length = claimed & ~(uint64_t)TRACE_CLAIM_HELD;
    return extents_skip_to(store.length);
}

static void release_end(void)
{
    if (store.is_shared)
        __atomic_store_n(&store_first_page.control.claimed, store.length, __ATOMIC_SEQ_CST);
}

bool store_share(uint32_t hz)
{
    begin_change();
    if (!extents_are_buffered() && !store.full) {
        store_first_page.control.claimed = store.length;
        first_page_set_flag(TRACE_PROCESS_SAMPLED_OUTSIDE);
        store.is_shared = file_show(trace_invitation_offset(store.image_id)) == 0;
        if (store.is_shared && store.header->timing != TRACE_TIMING_SAMPLES)
            store.header->sample_hz = hz;
        if (!store.is_shared)
            first_page_clear_flag(TRACE_PROCESS_SAMPLED_OUTSIDE);
    }
    end_change();
    return store.is_shared;
}

void store_decline_sampler(bool covers_past)
{
    begin_change();
    if (!output_pipe.is_chosen)
        file_show(trace_notice_offset(
            TRACE_NOTICE | (covers_past ? TRACE_NOTICE_COVERS_PAST : 0) |
            (first_page_flags() & TRACE_PROCESS_WITHOUT_HOOKS ? 0 : TRACE_NOTICE_HAS_HOOKS)));
    end_change();
}

// For a trace that will be written in batches. The end stays held.
static void stop_sharing(void)
{
    if (store.is_shared && hold_end() == 0)
        store.header->length = store.length;
    store.length = store.header->length;
    store.is_shared = false;
}

static void publish(struct trace_segment *segment, size_t size)
{
    uint64_t offset = store.length;

    segment->size = (uint32_t)size;
    segment->check = trace_segment_check(segment, offset);
    if (segment->type == TRACE_SEGMENT_COMMAND || segment->type == TRACE_SEGMENT_MODULE ||
        segment->type == TRACE_SEGMENT_NAME)
        *(uint64_t *)(segment + 1) = trace_seal(trace_payload_hash(segment));
    store.length = offset + size;
    __atomic_store_n(&store.header->length, store.length, __ATOMIC_RELEASE);
}

void *store_append(const struct trace_segment *contents, size_t least, size_t most)
{
    struct trace_segment *segment = NULL;

    begin_change();
    while (segment == NULL && !store.full) {
        size_t size = (most + TRACE_ALIGNMENT - 1) / TRACE_ALIGNMENT * TRACE_ALIGNMENT;
        char *address = NULL;
        int error = hold_end();

        if (error == 0)
            error = extents_take(store.length, &size, &address);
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
        release_end();
    }
    end_change();
    return segment;
}

static void note_the_time(void)
{
    store.header->femtoseconds_per_tick = clock_femtoseconds_per_tick();
    store.header->last_ticks = clock_now();
    process_counts_collect();
}

// Returns whether all was written.
static bool write_out(bool is_last)
{
    uint64_t least =
        clock_ticks_in(file_is_shared() ? SHARED_WRITE_OUT_MICROSECONDS : WRITE_OUT_MICROSECONDS);
    uint64_t began = clock_now();
    bool waits = trace_has_ended(store.header, &store_first_page.outcome);
    int error = output_pipe.is_chosen ? stream_send(is_last, waits)
                                      : extents_write_out(store.header->length);
    uint64_t now = clock_now(), rest = (now - began) * WORK_BETWEEN_WRITE_OUTS;

    // A full pipe is tried again soon.
    store.next_write_out = now + (rest > least || error == -EAGAIN ? rest : least);
    if (error != 0 && !output_pipe.is_chosen)
        note_loss(TRACE_LOSS_FILE, error);
    else if (error != 0 && error != -EAGAIN && first_warning())
        WARN("the trace in ", file_path(), " will be incomplete: ", describe_error(error), ".");
    return error == 0;
}

static void become_buffered(void)
{
    extents_become_buffered();
    store.header->seal = 0;
    first_page_set_flag(TRACE_PROCESS_BUFFERED);
    process_counts_open(NULL);
}

// It stores nothing in the file until that is known to be safe.
static void assess_file_system(void)
{
    uint64_t began = clock_now(), least = clock_ticks_in(ASSESSMENT_MICROSECONDS);

    if (!extents_are_buffered() && !store.is_overwritten && !extents_secure()) {
        extents_make_private();
        become_buffered();
        stop_sharing();
    }
    uint64_t now = clock_now(), rest = (now - began) * WORK_BETWEEN_ASSESSMENTS;

    __atomic_store_n(&store.next_assessment, now + (rest > least ? rest : least), __ATOMIC_RELAXED);
}

static bool assessment_is_due(void)
{
    return file_may_need_blocks() &&
           clock_now() > __atomic_load_n(&store.next_assessment, __ATOMIC_RELAXED);
}

bool store_is_usable(void)
{
    if (store.header->image_id == store.image_id && !assessment_is_due())
        return true;
    lock_acquire(&store.lock);
    check_for_overwriting();
    if (assessment_is_due())
        assess_file_system();
    lock_release(&store.lock);
    return !store.is_overwritten;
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

void store_give_up_room(void)
{
    begin_change();
    extents_shrink_sparse();
    end_change();
}

void store_add_room(void)
{
    begin_change();
    if (hold_end() == 0)
        extents_add_sparse();
    release_end();
    end_change();
}

// The mappings outlive the file's name, so all that was recorded can be written again.
static void rescue_deleted_file(void)
{
    stop_sharing();
    int error = file_recreate();

    if (error == 0)
        become_buffered();
    if (first_warning())
        WARN("the trace was deleted while the program ran, and ",
             error == 0 ? "has been written again to " : "cannot be written again to ", file_path(),
             error == 0 ? "" : ": ", error == 0 ? "" : string_for_error(error), ".");
}

// Leaves the file as it should be if nothing more happens.
static void close_out(void)
{
    if (store.is_overwritten)
        return;
    if (!output_pipe.is_chosen && file_was_deleted())
        rescue_deleted_file();
    seal_if_finished();
    if ((!extents_are_buffered() || write_out(true)) && !output_pipe.is_chosen && !store.is_shared)
        extents_trim(store.header->length);
    file_guard(false);
}

void store_finish(void)
{
    begin_change();
    note_the_time();
    // A stream must look whole only once its last frame is there.
    bool ends_later = output_pipe.is_chosen && store.awaits_status;

    if (ends_later)
        write_out(true);
    first_page_set_flag(TRACE_PROCESS_EXITED);
    if (!ends_later)
        close_out();
    end_change();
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
    process_counts_collect();
    if (first_page_flags() & TRACE_PROCESS_WITHOUT_HOOKS) {
        uint64_t cpu_ns = usage_children_cpu_ns();

        store_first_page.outcome.children_cpu_ns =
            cpu_ns > store.children_cpu_ns ? cpu_ns - store.children_cpu_ns : 0;
    }
    store_note_ending_in_place(ending | TRACE_ENDING_FLUSHED);
    if (extents_are_buffered() || !(store.header->flags & TRACE_PROCESS_EXITED))
        close_out();
    end_change();
}

void store_foresee_exec(const char *program, const char *search)
{
    struct trace_outcome *outcome = &store_first_page.outcome;

    begin_change();
    int error = output_pipe.is_chosen ? 0 : exec_loss_foresee(program, search);

    if (error != 0) {
        outcome->lost_errno = -error;
        store.foreseen_losses++;
        __atomic_fetch_add(&outcome->lost, 1, __ATOMIC_SEQ_CST);
    }
    end_change();
}

void store_retract_ending(void)
{
    begin_change();
    store_note_ending_in_place(0);
    __atomic_fetch_sub(&store_first_page.outcome.lost, store.foreseen_losses, __ATOMIC_SEQ_CST);
    store.foreseen_losses = 0;
    if (extents_are_buffered())
        write_out(true);
    if (!store.is_overwritten) {
        extents_untrim();
        file_guard(!extents_are_buffered());
    }
    end_change();
}

void store_close_descriptor(void)
{
    first_page_after_fork();
    file_close();
    struct signal_state signals = signals_block();

    if (store_first_page.header.pid != SYSTEM(getpid, 0)) // or a handler has started its own trace
        extents_leave_first_page();
    signals_restore(signals);
}
