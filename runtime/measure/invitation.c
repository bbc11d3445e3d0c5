#include "runtime/measure/invitation.h"

#include "runtime/code/code.h"
#include "runtime/code/site_cache.h"
#include "runtime/os/clock.h"
#include "runtime/os/system.h"
#include "runtime/run/members.h"
#include "runtime/run/run.h"
#include "runtime/settings/settings.h"
#include "runtime/store/first_page.h"
#include "runtime/store/store.h"

enum { SMALLEST_LOG = 4 << 10, LARGEST_LOG = 64 << 10 };

static struct invitation {
    struct lock lock;
    bool is_settled;
    struct trace_pause_log *log; // from the first change
    uint64_t capacity;
} invitation;

static bool invite(const struct sampler_offer *offer)
{
    struct trace_invitation contents = {
        .segment.type = TRACE_SEGMENT_INVITATION,
        .sampler_pid = (uint32_t)offer->pid,
        .runtime_start = (uintptr_t)runtime_code_start,
        .runtime_end = (uintptr_t)runtime_own_work_end,
        .context_exit = walker_context_exit(),
        .snapshot_interval_ns = settings.snapshot_interval_ns,
    };

    return sampler_offer_holds(offer) &&
           store_append(&contents.segment, sizeof contents, sizeof contents) != NULL &&
           store_share((uint32_t)offer->hz);
}

static bool settle_by_inviting(void)
{
    const struct sampler_offer *offer = &settings.sampler_offer;

    invitation.is_settled = invite(offer);
    if (invitation.is_settled && settings.timing == TRACE_TIMING_LIGHT)
        settings.outside_sampler = offer->sees_kernel ? OUTSIDE_ALL_TIME : OUTSIDE_USER_TIME;
    return invitation.is_settled;
}

void invitation_start_process(void)
{
    invitation = (struct invitation){0};
    settings.outside_sampler = OUTSIDE_NOTHING;
    if (first_page_flags() & TRACE_PROCESS_FIRST &&
        store_first_page.header.pid == settings.sampler_offer.root)
        settle_by_inviting();
}

void invitation_send(void)
{
    lock_acquire(&invitation.lock);
    if (!invitation.is_settled &&
        !(settings.timing == TRACE_TIMING_LIGHT && settle_by_inviting()) &&
        settings.may_be_followed)
        store_decline_sampler(settings.events.count == 0);
    invitation.is_settled = true;
    lock_release(&invitation.lock);
}

void invitation_await_sampler(uint32_t ending, bool has_own_trace)
{
    const struct sampler_offer *offer = &settings.sampler_offer;
    struct member first;

    if (settings.timing == TRACE_TIMING_LIGHT || offer->root == 0 ||
        (long)offer->root != SYSTEM(getpid, 0) || !sampler_offer_holds(offer) ||
        member_open(&first, run.first.data, O_RDWR) != 0)
        return;
    if (first.header.run_id == run.id && first.header.pid == offer->root) {
        if (!has_own_trace)
            member_settle(&first, ending);
        SYSTEM(kill, offer->pid, SAMPLER_HURRY_SIGNAL);
        member_await_sampler(&first, clock_read_ns(CLOCK_MONOTONIC), &first.header);
        struct trace_outcome outcome = trace_file_read_outcome(first.descriptor);

        // The program may have opened a file of its own with that number.
        if (!(outcome.sampling & TRACE_SAMPLING_MET_HOOKS) &&
            outcome.forked + outcome.executed == 0 &&
            !trace_file_run_is_empty(first.descriptor, &first.header) &&
            sampler_offer_messages() == offer->messages)
            WARN("the program", SAMPLED_WITHOUT_HOOKS);
    }
    member_close(&first);
}

static void open_log(void)
{
    static struct {
        struct trace_pause_log head;
        char changes[SMALLEST_LOG - sizeof(struct trace_pause_log)];
    } empty;

    empty.head.segment.type = TRACE_SEGMENT_PAUSE_LOG;
    invitation.log = store_append(&empty.head.segment, SMALLEST_LOG, LARGEST_LOG);
    if (invitation.log != NULL)
        invitation.capacity = trace_pause_log_capacity(invitation.log->segment.size);
}

void invitation_log_pause(struct trace_pause_change change)
{
    if (settings.outside_sampler == OUTSIDE_NOTHING || change.before == change.after)
        return;
    lock_acquire(&invitation.lock);
    if (invitation.log == NULL)
        open_log();
    struct trace_pause_log *log = invitation.log;

    if (log != NULL) {
        ((struct trace_pause_change *)(log + 1))[log->count % invitation.capacity] = change;
        __atomic_store_n(&log->count, log->count + 1, __ATOMIC_SEQ_CST);
    }
    lock_release(&invitation.lock);
}
