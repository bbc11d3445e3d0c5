#include "runtime/measure/sampler.h"

#include "runtime/code/code.h"
#include "runtime/os/usage.h"
#include "runtime/record/stack.h"
#include "runtime/settings/settings.h"
#include "runtime/store/store.h"

enum { MOST_FRAMES_BETWEEN = 16, WHOLE = 1 << 16 };

static const uint64_t no_samples;

static void watch_nothing(void)
{
    hot.samples_written = &no_samples;
    hot.samples_read = no_samples;
}

// Hooks that read no clock need samples to bring them to the throttle's reviews.
static bool is_wanted(void)
{
    return settings.timing == TRACE_TIMING_SAMPLES ||
           (settings.timing == TRACE_TIMING_NONE && settings.throttle);
}

void sampler_start(struct sampler *sampler, struct records *records, struct site_cache *sites,
                   timer_handler *handler)
{
    watch_nothing();
    if (calls_are_pairs())
        light_timer_start(&sampler->light, records, sites, handler);
    if (!is_wanted())
        return;
    sampler->records = records;
    sampler->sites = sites;
    if (perf_ring_open(&sampler->ring, settings.event, settings.sample_hz)) {
        hot.samples_written = perf_ring_written(&sampler->ring);
        hot.live->flags |= TRACE_THREAD_PERF_SAMPLED |
                           (sampler->ring.sees_kernel ? 0 : TRACE_THREAD_KERNEL_UNSAMPLED);
    } else if (settings.event == NULL) {
        sampler->timer = cpu_timer_start(settings.sample_hz, handler) + 1;
        hot.live->flags |= sampler->timer != 0 ? TRACE_THREAD_TIMER_SAMPLED : 0;
    } else {
        store_note_loss(TRACE_LOSS_SAMPLES, 0);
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

static uint64_t leave_out_pause(const struct sampler *sampler, uint64_t weight)
{
    uint64_t paused = weight * sampler->paused_share / WHOLE;

    hot.live->paused += paused;
    return weight - paused;
}

// With no walker, the sample is overhead.
static void charge(struct sampler *sampler, struct walker *walker, uint64_t weight)
{
    if (settings.timing != TRACE_TIMING_SAMPLES)
        return;
    sampler->last_weight = weight;
    sampler->total_weight += weight;
    if ((weight = leave_out_pause(sampler, weight)) == 0)
        return;
    uintptr_t places[MOST_FRAMES_BETWEEN];
    const struct frame *top = walker != NULL ? innermost_alive(walker->at.sp) : hot.top;
    bool is_program = walker != NULL && !code_is_runtime(walker->at.pc);
    bool can_walk = walker != NULL && sampler->addresses_hold;
    size_t count = can_walk ? find_places(sampler, walker, top, places) : 0;
    struct node *node = top->node->context;

    hot.live->samples++;
    if (can_walk ? count == 0 : !is_program) {
        hot.live->sampled_overhead += weight;
        return;
    }
    // What a filter hides is its caller's time, and must not come back by name.
    while (count-- > 0 && node != &sampler->records->outside && !top->node->hidden) {
        uint16_t module = module_id(walker_site(sampler->sites, places[count])->module);
        struct node *inner = records_find_sample(sampler->records, node, places[count], module, 0);

        if (inner == NULL)
            break;
        node = inner->context;
    }
    node->counters->self += (int64_t)weight;
}

static uint64_t cpu_since(uint64_t moment)
{
    uint64_t cpu = usage_thread_cpu_ns();

    return cpu > moment ? cpu - moment : 0;
}

// No hook ran while the ring overflowed, so what did not fit is the top frame's, at no known line.
// The clock says how much time that is. Of other events the kernel tells, with the next sample.
static void make_up_for_overflow(struct sampler *sampler)
{
    if (settings.event != NULL) {
        sampler->overflowed = sampler->paused_share < WHOLE / 2 ? hot.top->node->counters : NULL;
    } else if (settings.timing == TRACE_TIMING_SAMPLES) {
        uint64_t missed = cpu_since(sampler->cpu_at_start + sampler->cpu_read + sampler->collected);

        hot.top->node->counters->self += (int64_t)leave_out_pause(sampler, missed);
        sampler->collected += missed;
    }
}

void sampler_drain(struct sampler *sampler, bool is_overhead)
{
    struct perf_sample *sample = &sampler->sample;

    if (sampler->ring.control == NULL)
        return;
    if (sampler->cpu_read != hot.live->cpu_ns) {
        sampler->cpu_read = hot.live->cpu_ns;
        sampler->collected = 0;
    }
    bool was_full = perf_ring_is_full(&sampler->ring);

    sampler->addresses_hold = unloads_begin_reading(&sampler->unloads_seen);
    while (perf_ring_read(&sampler->ring, sample)) {
        struct walker walker = walker_start(sampler->sites, sample->registers);

        walker.copy = sample->stack;
        walker.copy_start = sample->registers.sp;
        walker.copy_size = sample->stack_size;
        if (sample->lost == 0) {
            charge(sampler, is_overhead ? NULL : &walker, sample->weight);
            sampler->collected += sample->weight;
        } else if (sampler->overflowed != NULL) {
            sampler->overflowed->self += (int64_t)(sample->lost * sampler->last_weight);
            sampler->overflowed = NULL;
        }
    }
    unloads_end_reading();
    if (was_full && !is_overhead)
        make_up_for_overflow(sampler);
    hot.samples_read = sampler->ring.read;
}

// A timer fires only at the kernel's tick, so a sample weighs what the clock says has passed.
void sampler_take(struct sampler *sampler, struct registers interrupted,
                  const struct named_frames *open)
{
    struct walker walker = walker_start(sampler->sites, interrupted);

    sampler->addresses_hold = true; // the thread is still running there
    if (sampler->timer != 0)
        charge(sampler, &walker, cpu_since(sampler->cpu_at_start + sampler->total_weight));
    light_timer_tick(&sampler->light, interrupted, open);
}

void sampler_note_fork(const struct sampler *sampler)
{
    perf_ring_replace(&sampler->ring);
    light_timer_note_fork(&sampler->light);
}

void sampler_finish(struct sampler *sampler)
{
    if (sampler->overflowed != NULL)
        store_note_loss(TRACE_LOSS_SAMPLES, 0);
    watch_nothing();
    sampler_stop(sampler);
}

void sampler_stop(struct sampler *sampler)
{
    perf_ring_close(&sampler->ring);
    light_timer_stop(&sampler->light);
    if (sampler->timer != 0)
        cpu_timer_stop(sampler->timer - 1);
    sampler->timer = 0;
    sampler->overflowed = NULL;
}
