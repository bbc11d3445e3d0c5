#include "runtime/measure/sampler.h"

#include "runtime/code/code.h"
#include "runtime/os/usage.h"
#include "runtime/settings/settings.h"
#include "runtime/store/store.h"

enum { WHOLE = 1 << 16 };

// A thread's samples copy little of its stack at first, and more once they turn out to need it.
enum { COPY_FOR_LIBRARIES = 4 << 10, COPY_FOR_HOSTS = 16 << 10, COPY_GROWTH = 4 };

// Where every event is taken, larger copies soon fill the ring. They must be needed this often.
enum { FEWEST_LACKING_EVENTS = 32, EVENTS_FOR_EACH_LACKING = 4 };

// What the timer's samples count as.
static const struct event_ring timer_ring = {.is_first = true};

// Hooks that read no clock need samples to bring them to the throttle's reviews.
static bool is_wanted(void)
{
    return settings.timing == TRACE_TIMING_SAMPLES ||
           (settings.timing == TRACE_TIMING_NONE && settings.throttle);
}

static enum timer_duty light_modes_duty(void)
{
    return settings.outside_sampler == OUTSIDE_NOTHING     ? CHARGES_ALL_TIME
           : settings.outside_sampler == OUTSIDE_USER_TIME ? CHARGES_KERNEL_TIME
                                                           : IS_OFF;
}

static uint64_t cpu_since(uint64_t moment)
{
    uint64_t cpu = usage_thread_cpu_ns();

    return cpu > moment ? cpu - moment : 0;
}

static void start_rings(struct sampler *sampler, struct rows *rows, timer_handler *handler,
                        bool has_host)
{
    bool has_time = event_rings_open(&sampler->rings, sampler->paths.records, rows);
    bool sees_all = true, has_paths = settings.timing == TRACE_TIMING_SAMPLES;

    EVENT_RINGS_EACH(ring, &sampler->rings) {
        ring->wanted_copy = has_host && has_paths ? COPY_FOR_HOSTS : 0;
        event_rings_deepen(&sampler->rings, ring);
        if (ring->is_first) {
            hot.live->flags |= TRACE_THREAD_PERF_SAMPLED;
            sees_all = ring->records.sees_kernel || ring->records.has_switch_records;
        }
    }
    light_timer_start(&sampler->light,
                      !has_time && settings.event == NULL ? CHARGES_ALL_TIME
                      : !has_paths                        ? IS_OFF
                      : has_time && !sees_all             ? CHARGES_KERNEL_TIME
                                                          : CHARGES_NOTHING,
                      handler);
    if (!sees_all && sampler->light.duty != CHARGES_KERNEL_TIME)
        hot.live->flags |= TRACE_THREAD_KERNEL_UNSAMPLED;
    sampler->rings_opened_at = usage_thread_cpu_ns();
}

void sampler_start(struct sampler *sampler, struct records *records, struct rows *rows,
                   struct site_cache *sites, timer_handler *handler, bool has_host)
{
    sampler->paths = (struct sample_paths){.records = records, .sites = sites};
    event_rings_watch_nothing();
    if (calls_are_pairs()) {
        light_timer_start(&sampler->light, light_modes_duty(), handler);
    } else if (is_wanted()) {
        uint64_t watched_ns = cpu_since(hot.live->cpu_at_start);

        start_rings(sampler, rows, handler, has_host);
        if (settings.event == NULL && sampler->light.duty != CHARGES_ALL_TIME)
            sampler->watched_ns = watched_ns;
    }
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

// False if samples are only moments to act in.
static bool can_find_paths(struct sampler *sampler)
{
    if (sampler->scratch == NULL && settings.timing == TRACE_TIMING_SAMPLES)
        sampler->scratch = arena_allocate(&sampler->rings.arena, sizeof *sampler->scratch);
    return sampler->scratch != NULL;
}

// With no node, the sample is overhead.
static void charge(struct sampler *sampler, const struct event_ring *ring, struct node *node,
                   uint64_t weight)
{
    hot.live->samples += ring->is_first;
    if (node != NULL) {
        account_add(event_rings_account(&sampler->rings, ring, node), weight, 1);
        return;
    }
    hot.live->sampled_overhead += ring->is_first ? weight : 0;
    if (ring->totals != NULL)
        ring->totals->overhead += weight;
}

static bool takes_every_event(const struct event_ring *ring)
{
    return ring->event != NULL && ring->event->type == PERF_TYPE_SOFTWARE;
}

static void note_need(struct event_ring *ring, struct sample_path path)
{
    uint32_t grown = ring->records.stack_size * COPY_GROWTH;
    uint32_t least = path.is_below_call ? COPY_FOR_LIBRARIES : COPY_FOR_HOSTS;

    ring->taken++;
    ring->lacking += path.lacks_frames;
    if (path.lacks_frames &&
        (!takes_every_event(ring) || (ring->lacking >= FEWEST_LACKING_EVENTS &&
                                      ring->lacking >= ring->taken / EVENTS_FOR_EACH_LACKING)))
        ring->wanted_copy = grown > least ? grown : least;
}

// What a ring's samples have in common while it is read.
struct reading {
    struct event_ring *ring;
    const struct registers *interrupted; // or NULL
    struct node *present;                // the interrupted stack's, once it has been needed
    struct node *latest;                 // the latest sample's
};

// The interrupted stack is whole, however deep. Where it is about as deep as a sample of CPU time
// that its copy could not hold, it is as fair a sample of the same work.
static bool can_stand_in(struct sampler *sampler, struct reading *reading, uintptr_t sp)
{
    if (reading->interrupted == NULL || reading->ring->event != NULL ||
        reading->interrupted->sp > sp + reading->ring->records.stack_size / 2)
        return false;
    if (reading->present == NULL) {
        struct walker walker = walker_start(sampler->paths.sites, *reading->interrupted);

        reading->present = sample_paths_find(&sampler->paths, &walker, sampler->scratch, true).node;
    }
    return reading->present != NULL;
}

static struct node *locate(struct sampler *sampler, struct reading *reading)
{
    const struct perf_sample *sample = &sampler->sample;
    struct walker walker = walker_start(sampler->paths.sites, sample->registers);

    if (!sample->has_place)
        return sample_paths_find_call(&sampler->paths, 0, sampler->scratch);
    if (!sampler->addresses_hold)
        return code_is_runtime(walker.at.pc)
                   ? NULL
                   : sample_paths_find_call(&sampler->paths, walker.at.sp, sampler->scratch);
    walker.copy = sample->stack;
    walker.copy_start = sample->registers.sp;
    walker.copy_size = sample->stack_size;
    struct sample_path path = sample_paths_find(
        &sampler->paths, &walker, sampler->scratch,
        reading->ring->is_deepest || reading->ring->records.stack_size >= COPY_FOR_HOSTS);

    note_need(reading->ring, path);
    return path.lacks_frames && can_stand_in(sampler, reading, sample->registers.sp)
               ? reading->present
               : path.node;
}

// No hook ran while the ring overflowed, so what did not fit is the top frame's, at no known line.
// In code without hooks that says too little, and the latest sample stands for the rest. The clock
// says how much time that is. Of other events the kernel tells, with the next sample.
static void make_up_for_overflow(struct sampler *sampler, const struct reading *reading)
{
    struct event_ring *ring = reading->ring;
    struct node *node = ring->records.stack_size > LEAST_STACK_COPY && reading->latest != NULL
                            ? reading->latest
                            : sample_paths_find_call(&sampler->paths, 0, sampler->scratch);

    if (ring->event != NULL) {
        ring->overflowed = sampler->paused_share < WHOLE / 2
                               ? event_rings_account(&sampler->rings, ring, node)
                               : (struct account){0};
        perf_event_provoke(ring->event);
    } else {
        uint64_t missed =
            cpu_since(hot.live->cpu_at_start + sampler->cpu_read + sampler->collected);

        node->counters->self += (int64_t)leave_out_pause(sampler, ring, missed);
        sampler->collected += missed;
    }
}

static void take_from_ring(struct sampler *sampler, struct reading *reading, bool is_overhead)
{
    struct event_ring *ring = reading->ring;

    ring->last_weight = event_rings_scale(&sampler->rings, ring, sampler->sample.weight);
    sampler->collected += ring->event == NULL ? sampler->sample.weight : 0;
    uint64_t weight =
        can_find_paths(sampler) ? leave_out_pause(sampler, ring, ring->last_weight) : 0;

    if (weight == 0)
        return;
    struct node *node = is_overhead ? NULL : locate(sampler, reading);

    reading->latest = node != NULL ? node : reading->latest;
    charge(sampler, ring, node, weight);
}

static void drain_ring(struct sampler *sampler, struct reading reading, bool is_overhead)
{
    struct event_ring *ring = reading.ring;
    struct perf_sample *sample = &sampler->sample;
    bool was_full = perf_ring_is_full(&ring->records);
    // What comes later fell in this very work.
    uint64_t end = *perf_ring_written(&ring->records), lost = 0;

    event_rings_note_turns(&sampler->rings, ring);
    while (perf_ring_read(&ring->records, sample, ring->spill)) {
        if (sample->lost == 0) {
            take_from_ring(sampler, &reading, is_overhead || ring->records.read >= end);
        } else {
            lost += sample->lost;
        }
    }
    // Reading makes room, so the kernel may have told of this very overflow already.
    if (lost != 0 && was_full && !is_overhead && ring->event != NULL &&
        ring->overflowed.values == NULL && can_find_paths(sampler)) {
        make_up_for_overflow(sampler, &reading);
        was_full = false;
    }
    if (lost != 0) {
        account_add(ring->overflowed, lost * ring->last_weight, lost);
        ring->overflowed = (struct account){0};
    }
    if (ring->totals != NULL)
        ring->totals->missed_ns += ring->records.throttled_ns;
    ring->records.throttled_ns = 0;
    if (was_full && !is_overhead && can_find_paths(sampler))
        make_up_for_overflow(sampler, &reading);
}

static void drain(struct sampler *sampler, const struct registers *interrupted, bool is_overhead)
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
            drain_ring(sampler, (struct reading){ring, .interrupted = interrupted}, is_overhead);
        if (is_overhead && ring->overflowed.values == NULL)
            event_rings_deepen(&sampler->rings, ring);
    }
    unloads_end_reading();
    event_rings_note_read(&sampler->rings);
}

void sampler_drain(struct sampler *sampler, const struct stack *stack, const struct caller *caller,
                   const struct registers *interrupted)
{
    sampler->paths.stack = stack;
    sampler->paths.present = (struct registers){caller->return_address, caller->sp, caller->fp, 0};
    drain(sampler, interrupted, false);
}

void sampler_drain_overhead(struct sampler *sampler)
{
    sampler->watched_ns = 0; // no tick began this thread's recording
    drain(sampler, NULL, true);
}

void sampler_take(struct sampler *sampler, struct registers interrupted,
                  const struct named_frames *open)
{
    struct walker walker = walker_start(sampler->paths.sites, interrupted);
    struct tick tick = light_timer_weigh(&sampler->light);

    tick.weight += sampler->watched_ns;
    sampler->collected += tick.weight;
    if (!calls_are_pairs()) {
        tick.weight = can_find_paths(sampler) && !tick.is_late
                          ? leave_out_pause(sampler, &timer_ring, tick.weight)
                          : 0;
    } else if (hot.live->flags & TRACE_THREAD_IN_PAUSE) {
        hot.live->paused += tick.weight;
        return;
    }
    if (tick.weight == 0)
        return;
    if (calls_are_pairs())
        light_timer_charge(sampler->paths.records, walker, open, tick);
    else
        charge(sampler, &timer_ring,
               sample_paths_find(&sampler->paths, &walker, sampler->scratch, true).node,
               tick.weight);
    light_timer_leave_out_walk(&sampler->light);
}

void sampler_note_fork(const struct sampler *sampler)
{
    EVENT_RINGS_EACH(ring, &sampler->rings)
        perf_ring_replace(&ring->records);
}

void sampler_finish(struct sampler *sampler)
{
    if (settings.events.count != 0)
        event_rings_finish(&sampler->rings, cpu_since(sampler->rings_opened_at));
    event_rings_watch_nothing();
    sampler_stop(sampler);
}

void sampler_stop(struct sampler *sampler)
{
    event_rings_close(&sampler->rings);
    light_timer_stop(&sampler->light);
    sampler->scratch = NULL; // it was in their arena
}
