#include "runtime/measure/waiting.h"

#include "runtime/os/seccomp.h"
#include "runtime/os/usage.h"
#include "runtime/record/timeline.h"
#include "runtime/store/store.h"

// The slow path takes a few microseconds, so only gaps that are much longer are looked into at
// first. A thread that turns out to block for less, as on a pipe to a busy peer, has its short gaps
// looked into as well, for as long as that keeps happening.
enum {
    LONG_GAP_MICROSECONDS = 50,
    SHORT_GAP_MICROSECONDS = 2, // no wait is shorter: it takes two context switches
    CAREFUL_GAPS = 256,
};

struct wait {
    uint64_t ticks;
    long blocks; // 0 if the thread was only preempted
};

static uint64_t least(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

static bool is_long(uint64_t ticks)
{
    return ticks > clock_ticks_in(LONG_GAP_MICROSECONDS);
}

static void set_careful_gaps(struct waiting *waiting, unsigned gaps)
{
    waiting->careful_gaps = gaps;
    hot.longest_gap = clock_ticks_in(gaps != 0 ? SHORT_GAP_MICROSECONDS : LONG_GAP_MICROSECONDS);
}

void waiting_start(struct waiting *waiting, struct batches *batches)
{
    *waiting = (struct waiting){.batches = batches,
                                .read_ticks = hot.live->start_ticks,
                                .read_cpu_ns = hot.live->cpu_at_start,
                                .blocks = usage_read_thread().blocks};
    hot.long_probe_work = 0;
    set_careful_gaps(waiting, 0);
}

// For a thread whose filter forbids reading its CPU clock. The kernel's count lags while a thread
// runs, so it is taken only after a context switch, without which there was no wait. Else 0.
static uint64_t cpu_at_last_switch(struct waiting *waiting)
{
    struct thread_usage usage = usage_read_thread();
    bool has_switched = usage.switches != waiting->switches;

    if (usage.blocks < 0)
        store_note_loss_in_place(TRACE_LOSS_CPU_CLOCK);
    waiting->switches = usage.switches;
    return has_switched ? usage.cpu_ns : 0;
}

// The waiting since the last reading. `now` is read before the CPU clock, as reading that one may
// get the thread preempted. The clock is asked for by the thread's id, so that a vfork child, which
// runs in the thread's place, reads none.
static struct wait find_wait(struct waiting *waiting, uint64_t now)
{
    uint64_t cpu_ns = clock_thread_cpu_ns((int)hot.live->tid);

    if (cpu_ns == 0 && !seccomp_allows(SYS_clock_gettime,
                                       (const long[6]){system_thread_clock((int)hot.live->tid), 1}))
        cpu_ns = cpu_at_last_switch(waiting);
    // An unchanged reading is valid: the clock stands still while a hypervisor has the processor.
    if (cpu_ns == 0 || cpu_ns < waiting->read_cpu_ns || now < waiting->read_ticks)
        return (struct wait){0};
    int64_t lacking =
        (int64_t)(now - waiting->read_ticks - clock_ticks_in_ns(cpu_ns - waiting->read_cpu_ns));

    waiting->read_ticks = now;
    waiting->read_cpu_ns = cpu_ns;
    hot.live->off_cpu += lacking;
    if ((waiting->noise += lacking) < (int64_t)clock_ticks_in(SHORT_GAP_MICROSECONDS))
        return (struct wait){0};
    long blocks = usage_read_thread().blocks;
    // Where the kernel will not tell, no wait is blamed on a busy machine.
    struct wait wait = {(uint64_t)waiting->noise, blocks < 0 ? 1 : blocks - waiting->blocks};

    waiting->noise = 0;
    waiting->blocks = blocks;
    return wait;
}

static void charge(struct waiting *waiting, struct wait wait, uint64_t now)
{
    if (wait.ticks == 0 || hot.top->node->id == TRACE_ID_OUTSIDE)
        return;
    batches_add_waiting(waiting->batches, hot.top->node->id, wait.ticks);
    if (wait.blocks == 0)
        hot.live->preempted += wait.ticks;
    timeline_note_wait(wait.blocks != 0 ? (struct unnoted_wait){now, .blocked = wait.ticks}
                                        : (struct unnoted_wait){now, .preempted = wait.ticks});
}

// The clocks do not tell on which side of a pause's edge a wait fell. Paused hooks may have run in
// the paused part, but none ran in the rest: so that is the likelier place to have blocked.
static uint64_t recorded_part(struct wait wait, struct gap gap)
{
    uint64_t recorded = gap.length - gap.paused;

    if (gap.paused == 0 || (gap.began_paused && wait.blocks != 0))
        return least(wait.ticks, recorded);
    return share_of(wait.ticks, recorded, gap.length);
}

// A probe that took long was probably held up. As far as the gap's waiting does not explain that,
// it was the probe's CPU time, which is overhead.
static void leave_out_probe_work(struct gap gap, uint64_t waited)
{
    uint64_t work = least(hot.long_probe_work, gap.length - gap.paused);
    int64_t overhead = (int64_t)(work - least(work, waited));

    hot.long_probe_work = 0;
    hot.top->node->counters->self -= overhead;
    hot.clock -= overhead;
}

void waiting_after_gap(struct waiting *waiting, struct gap gap, uint64_t now)
{
    bool is_timed = calls_are_timed();
    bool is_due = now > hot.deadline && (is_timed || calls_are_pairs());

    if (gap.paused == 0 && !gap.changes_pause && !is_due &&
        !(is_timed && gap.length > hot.longest_gap))
        return;
    struct wait wait = find_wait(waiting, now);

    if (wait.blocks > 1 || (wait.blocks == 1 && !is_long(least(wait.ticks, gap.length))))
        set_careful_gaps(waiting, CAREFUL_GAPS);
    else if (waiting->careful_gaps != 0)
        set_careful_gaps(waiting, waiting->careful_gaps - 1);
    // What does not fit fell in earlier, shorter gaps, and stays their calls' CPU time.
    uint64_t in_gap = wait.ticks = least(wait.ticks, gap.length);

    wait.ticks = recorded_part(wait, gap);
    if (gap.paused > in_gap - wait.ticks)
        hot.live->paused_cpu_ns += clock_ns_in(gap.paused - (in_gap - wait.ticks));
    if (is_timed) {
        charge(waiting, wait, now);
        leave_out_probe_work(gap, wait.ticks);
    } else if (calls_are_pairs() && wait.blocks == 0) {
        hot.live->preempted += wait.ticks;
    }
}

static void add_paused_cpu(struct waiting *waiting, uint64_t began, uint64_t now)
{
    uint64_t waited = is_long(now - began) ? find_wait(waiting, now).ticks : 0;

    hot.live->paused_cpu_ns += clock_ns_in(now - began - least(waited, now - began));
}

void waiting_after_slow_path(struct waiting *waiting, bool paused, uint64_t began, uint64_t now)
{
    if (paused && now > began)
        add_paused_cpu(waiting, began, now);
    if (!calls_are_timed() || paused || !is_long(now - began))
        return;
    struct wait wait = find_wait(waiting, now);

    if (wait.blocks != 0) // on the profiler's own files
        return;
    wait.ticks = least(wait.ticks, now - began);
    hot.top->node->counters->self += (int64_t)wait.ticks;
    hot.clock += (int64_t)wait.ticks;
    charge(waiting, wait, now);
}

// If it took long, the thread was probably preempted there, so the next hook is left to find a gap.
// But not twice in a row: under a tracer it always takes long, and every hook would take the slow
// path.
void waiting_after_unblocking(struct waiting *waiting)
{
    uint64_t now = clock_now(), elapsed = now - hot.live->last_ticks;
    bool was_slow = waiting->unblocks_slowly;

    waiting->unblocks_slowly = is_long(elapsed);
    if (waiting->unblocks_slowly && !was_slow)
        return;
    waiting->noise -= waiting->unblocks_slowly ? (int64_t)elapsed : 0;
    hot.live->last_ticks = now;
}
