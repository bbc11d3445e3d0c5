#include "runtime/measure/sampler.h"

#include "runtime/code/code.h"
#include "runtime/os/usage.h"
#include "runtime/record/stack.h"
#include "runtime/settings/settings.h"
#include "runtime/store/store.h"

enum { MOST_FRAMES_BETWEEN = 16, WHOLE = 1 << 16 };

// What the timer's samples count as.
static const struct event_ring timer_ring = {.is_first = true};

// Hooks that read no clock need samples to bring them to the throttle's reviews.
static bool is_wanted(void)
{
    return settings.timing == TRACE_TIMING_SAMPLES ||
           (settings.timing == TRACE_TIMING_NONE && settings.throttle);
}

void sampler_start(struct sampler *sampler, struct records *records, struct rows *rows,
                   struct site_cache *sites, timer_handler *handler)
{
    event_rings_watch_nothing();
    if (calls_are_pairs())
        light_timer_start(&sampler->light, records, sites, handler);
    if (!is_wanted())
        return;
    sampler->records = records;
    sampler->sites = sites;
    if (!event_rings_open(&sampler->rings, records, rows) && settings.event == NULL) {
        sampler->timer = cpu_timer_start((int)hot.live->tid, settings.sample_hz, handler);
        hot.live->flags |= sampler->timer != 0 ? TRACE_THREAD_TIMER_SAMPLED : 0;
    }
    EVENT_RINGS_EACH(ring, &sampler->rings) {
        bool sees_all = ring->records.sees_kernel || ring->records.has_switch_records;

        if (ring->is_first)
            hot.live->flags |=
                TRACE_THREAD_PERF_SAMPLED | (sees_all ? 0 : TRACE_THREAD_KERNEL_UNSAMPLED);
    }
    sampler->cpu_at_start = usage_thread_cpu_ns();
}

// The places in the machine frames above the top frame's, innermost first; or the one place in the
// top frame's own. Returns how many, or 0 if the profiler itself was running.
static size_t find_places(struct sampler *sampler, struct walker *walker, const struct frame *top,
                          uintptr_t *places)
{
    struct machine_frame frame;
    size_t count = 0;

    walker->interrupted = true;
    for (bool stepped = true; stepped && count < MOST_FRAMES_BETWEEN;) {
        uintptr_t place = walker->at.pc - !walker->interrupted;
        const struct site *site = walker_site(sampler->sites, place);

        // A sample lands just after the instruction that was running: here, the program's call.
        if (site->is_profiler && place == site->rule.function && walker_step(walker, &frame))
            continue;
        if (site->is_profiler)
            return 0;
        stepped = walker_step(walker, &frame);
        bool is_top = stepped && frame.end > top->sp;

        if (count == 0 || !is_top)
            places[count++] = place;
        if (is_top)
            break;
    }
    return count;
}

// After a jump, a catch or a tail callee's return, dead frames stay on top until the next hook.
static const struct frame *innermost_alive(uintptr_t sp)
{
    const struct frame *frame = hot.top;

    while (!frame_is_root(frame) && frame->interrupted == NULL && !frame->node->uneven &&
           frame->node->frame_size != 0 && sp - frame_end(frame) < WIDEST_WINDOW)
        frame = frame->previous;
    return frame;
}

void sampler_set_share(struct sampler *sampler, uint64_t recorded, uint64_t elapsed)
{
    sampler->paused_share = recorded < elapsed ? WHOLE - share_of(WHOLE, recorded, elapsed) : 0;
}

static uint64_t leave_out_pause(const struct sampler *sampler, const struct event_ring *ring,
                                uint64_t weight)
{
    uint64_t paused = weight * sampler->paused_share / WHOLE;

    hot.live->paused += ring->is_first ? paused : 0;
    return weight - paused;
}

// The node that a sample counts at; NULL if the profiler itself was running.
static struct node *locate(struct sampler *sampler, struct walker *walker)
{
    uintptr_t places[MOST_FRAMES_BETWEEN];
    const struct frame *top = innermost_alive(walker->at.sp);
    bool is_program = !code_is_runtime(walker->at.pc);
    size_t count = sampler->addresses_hold ? find_places(sampler, walker, top, places) : 0;
    struct node *node = top->node->context;

    if (sampler->addresses_hold ? count == 0 : !is_program)
        return NULL;
    // What a filter hides is its caller's time, and must not come back by name.
    while (count-- > 0 && node != &sampler->records->outside && !top->node->hidden) {
        uint16_t module = module_id(walker_site(sampler->sites, places[count])->module);
        struct node *inner = records_find_sample(sampler->records, node, places[count], module, 0);

        if (inner == NULL)
            break;
        node = inner->context;
    }
    return node;
}

// With no walker, the sample is the top frame's, at no known line.
static void charge(struct sampler *sampler, const struct event_ring *ring, struct walker *walker,
                   bool is_overhead, uint64_t weight)
{
    if (settings.timing != TRACE_TIMING_SAMPLES ||
        (weight = leave_out_pause(sampler, ring, weight)) == 0)
        return;
    struct node *node = is_overhead      ? NULL
                        : walker != NULL ? locate(sampler, walker)
                                         : hot.top->node->context;

    hot.live->samples += ring->is_first;
    if (node != NULL) {
        account_add(event_rings_account(&sampler->rings, ring, node), weight, 1);
        return;
    }
    hot.live->sampled_overhead += ring->is_first ? weight : 0;
    if (ring->totals != NULL)
        ring->totals->overhead += weight;
}

static uint64_t cpu_since(uint64_t moment)
{
    uint64_t cpu = usage_thread_cpu_ns();

    return cpu > moment ? cpu - moment : 0;
}

// No hook ran while the ring overflowed, so what did not fit is the top frame's, at no known line.
// The clock says how much time that is. Of other events the kernel tells, with the next sample.
static void make_up_for_overflow(struct sampler *sampler, struct event_ring *ring)
{
    if (ring->event != NULL) {
        ring->overflowed = sampler->paused_share < WHOLE / 2
                               ? event_rings_account(&sampler->rings, ring, hot.top->node->context)
                               : (struct account){0};
        perf_event_provoke(ring->event);
    } else if (settings.timing == TRACE_TIMING_SAMPLES) {
        uint64_t missed = cpu_since(sampler->cpu_at_start + sampler->cpu_read + sampler->collected);

        hot.top->node->counters->self += (int64_t)leave_out_pause(sampler, ring, missed);
        sampler->collected += missed;
    }
}

static void drain_ring(struct sampler *sampler, struct event_ring *ring, bool is_overhead)
{
    struct perf_sample *sample = &sampler->sample;
    bool was_full = perf_ring_is_full(&ring->records);

    event_rings_note_turns(&sampler->rings, ring);
    while (perf_ring_read(&ring->records, sample)) {
        struct walker walker = walker_start(sampler->sites, sample->registers);

        walker.copy = sample->stack;
        walker.copy_start = sample->registers.sp;
        walker.copy_size = sample->stack_size;
        if (sample->lost == 0) {
            ring->last_weight = event_rings_scale(&sampler->rings, ring, sample->weight);
            charge(sampler, ring, sample->has_place ? &walker : NULL, is_overhead,
                   ring->last_weight);
            sampler->collected += ring->event == NULL ? sample->weight : 0;
        } else {
            account_add(ring->overflowed, sample->lost * ring->last_weight, sample->lost);
            ring->overflowed = (struct account){0};
        }
    }
    if (ring->totals != NULL)
        ring->totals->missed_ns += ring->records.throttled_ns;
    ring->records.throttled_ns = 0;
    if (was_full && !is_overhead)
        make_up_for_overflow(sampler, ring);
}

void sampler_drain(struct sampler *sampler, bool is_overhead)
{
    if (sampler->rings.count == 0)
        return;
    if (sampler->cpu_read != hot.live->cpu_ns) {
        sampler->cpu_read = hot.live->cpu_ns;
        sampler->collected = 0;
    }
    sampler->addresses_hold = unloads_begin_reading(&sampler->unloads_seen);
    EVENT_RINGS_EACH(ring, &sampler->rings) {
        if (!perf_ring_is_empty(&ring->records))
            drain_ring(sampler, ring, is_overhead);
    }
    unloads_end_reading();
    event_rings_note_read(&sampler->rings);
}

// A timer fires only at the kernel's tick, so a sample weighs what the clock says has passed.
void sampler_take(struct sampler *sampler, struct registers interrupted,
                  const struct named_frames *open)
{
    struct walker walker = walker_start(sampler->sites, interrupted);

    sampler->addresses_hold = true; // the thread is still running there
    if (sampler->timer != 0) {
        uint64_t weight = cpu_since(sampler->cpu_at_start + sampler->timer_weight);

        sampler->timer_weight += weight;
        charge(sampler, &timer_ring, &walker, false, weight);
    }
    light_timer_tick(&sampler->light, interrupted, open);
}

void sampler_note_fork(const struct sampler *sampler)
{
    EVENT_RINGS_EACH(ring, &sampler->rings)
        perf_ring_replace(&ring->records);
}

void sampler_finish(struct sampler *sampler)
{
    if (settings.events.count != 0)
        event_rings_finish(&sampler->rings, cpu_since(sampler->cpu_at_start));
    event_rings_watch_nothing();
    sampler_stop(sampler);
}

void sampler_stop(struct sampler *sampler)
{
    event_rings_close(&sampler->rings);
    light_timer_stop(&sampler->light);
    cpu_timer_stop(&sampler->timer);
}
