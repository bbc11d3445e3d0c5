#include "runtime/measure/light_timer.h"

#include <string.h>

#include "runtime/code/backtrace.h"
#include "runtime/code/stubs.h"
#include "runtime/store/store.h"
#include "runtime/watch/watcher.h"

enum {
    NS_PER_SECOND = 1000000000,
    // A CPU timer fires at the kernel's ticks only. At this rate it misses none of them.
    EVERY_TICK_HZ = 50000,
    LONGEST_DELAY_NS = 25000000, // until a signal that is due comes, unless it is blocked
    WORK_BETWEEN_WALKS = 10,     // at least this many times as long as one takes
};

static uint64_t rate_for(enum timer_duty duty)
{
    return duty == CHARGES_ALL_TIME ? settings.sample_hz : EVERY_TICK_HZ;
}

// Without a new timer, the thread goes on as it was.
static bool take_on(struct light_timer *timer, enum timer_duty duty)
{
    int id = cpu_timer_start((int)hot.live->tid, rate_for(duty), timer->handler);

    if (id == 0)
        return false;
    cpu_timer_stop(&timer->id);
    timer->id = id;
    timer->duty = duty;
    timer->cpu_ns = usage_thread_cpu_ns();
    timer->ticked = usage_thread_ticked();
    hot.live->flags |= duty != CHARGES_NOTHING ? TRACE_THREAD_TIMER_SAMPLED : 0;
    return true;
}

void light_timer_start(struct light_timer *timer, enum timer_duty duty, timer_handler *handler)
{
    *timer = (struct light_timer){.handler = handler};
    if (duty != IS_OFF)
        take_on(timer, duty);
    timer->cpu_ns = hot.live->cpu_at_start; // the first tick speaks for the time it was watched
}

void light_timer_take_over(struct light_timer *timer)
{
    if (timer->duty == CHARGES_ALL_TIME || timer->is_refused)
        return;
    timer->is_refused = !take_on(timer, CHARGES_ALL_TIME);
    if (timer->is_refused)
        return;
    struct trace_handover contents = {
        .segment = {.type = TRACE_SEGMENT_HANDOVER, .thread = hot.live->segment.thread},
        .ticks = clock_now(),
        .tid = hot.live->tid};

    store_append(&contents.segment, sizeof contents, sizeof contents);
}

// The interrupted stub is about to read the same.
static bool read_memory(const void *unused, uintptr_t address, void *bytes, size_t size)
{
    (void)unused;
    memcpy(bytes, (const void *)address, size);
    return true;
}

void light_timer_charge(struct records *records, struct walker walker,
                        const struct named_frames *open, struct tick tick)
{
    struct arena borrowed = {0};
    struct backtrace *path = arena_allocate(&borrowed, sizeof *path);

    if (path == NULL)
        return;
    hot.live->samples++;
    if (stubs_hold(walker.at.pc))
        walker.at.pc = backtrace_leave_stub(walker.at.pc, read_memory, NULL);
    if (!backtrace_take_named(path, &walker, *open)) {
        hot.live->sampled_overhead += tick.weight;
    } else if (!tick.is_late) {
        struct node *node =
            records_find_path(records, &records->outside, path, records_next_stride());

        (node != NULL ? node : &records->dropped)->counters->self += (int64_t)tick.weight;
        if (hot.watched_sp != 0 && node != NULL)
            watcher_note_sample(hot.watcher, node->id, tick.weight);
    }
    arena_release(&borrowed);
}

static uint64_t growth(uint64_t before, uint64_t after)
{
    return after > before ? after - before : 0;
}

// Perf events see the walk for themselves.
void light_timer_leave_out_walk(struct light_timer *timer)
{
    uint64_t took = growth(timer->cpu_ns, usage_thread_cpu_ns());

    timer->cpu_ns += took;
    timer->rests_until = timer->cpu_ns + WORK_BETWEEN_WALKS * took;
    hot.live->sampled_overhead += timer->duty == CHARGES_ALL_TIME ? took : 0;
}

struct tick light_timer_weigh(struct light_timer *timer)
{
    if (timer->id == 0 || timer->duty == CHARGES_NOTHING)
        return (struct tick){0};
    uint64_t now = usage_thread_cpu_ns(), weight = growth(timer->cpu_ns, now);

    if (timer->duty == CHARGES_ALL_TIME && now < timer->rests_until)
        return (struct tick){0}; // this time goes with a later tick's
    struct ticked_times ticked = usage_thread_ticked();
    uint64_t user = growth(timer->ticked.user_ns, ticked.user_ns);
    uint64_t kernel = growth(timer->ticked.kernel_ns, ticked.kernel_ns);
    uint64_t usual = NS_PER_SECOND / rate_for(timer->duty) + LONGEST_DELAY_NS +
                     growth(timer->cpu_ns, timer->rests_until);

    timer->ticked = ticked;
    timer->cpu_ns = now;
    // A thread that runs in step with the kernel's ticks can miss them for long. One stack cannot
    // speak for all that time.
    weight = weight < kernel + usual ? weight : kernel + usual;
    if (timer->duty == CHARGES_KERNEL_TIME)
        weight = kernel != 0 ? share_of(weight, kernel, kernel + user) : 0;
    return (struct tick){weight, user > usual};
}

void light_timer_stop(struct light_timer *timer)
{
    cpu_timer_stop(&timer->id);
}
