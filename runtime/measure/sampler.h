// Samples a thread, and charges each sample to the call path that was running.
//
// With perf events the kernel writes samples to a ring, and the next hook notices them: the path
// cannot have changed in between, and the program sees no signal. Otherwise a CPU timer sends one.
// Only the owning thread calls, with signals blocked; once it is gone, any one thread may.
#ifndef CPROF_MEASURE_SAMPLER_H
#define CPROF_MEASURE_SAMPLER_H

#include "runtime/measure/event_rings.h"
#include "runtime/measure/light_timer.h"

struct sampler {
    struct records *records;
    struct site_cache *sites;
    struct event_rings rings;
    int timer; // its id plus one, or 0
    uint64_t unloads_seen;
    bool addresses_hold; // no library has been unloaded since the samples at hand were taken
    uint64_t cpu_at_start;
    uint64_t cpu_read, collected; // the thread's last cpu_ns, and the weight charged since
    uint64_t timer_weight;
    uint64_t paused_share; // of the samples at hand, in 65536ths
    struct perf_sample sample;
    struct light_timer light; // which light mode has in place of all the rest
};

// Readies `hot` in any case, and starts sampling if the settings ask for it.
void sampler_start(struct sampler *sampler, struct records *records, struct rows *rows,
                   struct site_cache *sites, timer_handler *handler);

// A sample does not tell when it was taken, so the next ones are split in this proportion between
// the program and a pause.
void sampler_set_share(struct sampler *sampler, uint64_t recorded, uint64_t elapsed);

// Charges the samples in the rings to the top frame, or to the profiler's own overhead.
void sampler_drain(struct sampler *sampler, bool is_overhead);

// From the timer's handler. Only light mode has `open` frames apart from the shadow stack's.
void sampler_take(struct sampler *sampler, struct registers interrupted,
                  const struct named_frames *open);

// In a forked child, at once: a hook that the fork interrupted may be about to look at the ring.
void sampler_note_fork(const struct sampler *sampler);

// At the thread's end: settles what is outstanding, and stops.
void sampler_finish(struct sampler *sampler);
void sampler_stop(struct sampler *sampler);

#endif
