// Samples a thread, and charges each sample to the call path that was running.
//
// With perf events the kernel writes samples to a ring, and the next hook or the next tick of a CPU
// timer notices them: the path cannot have changed in between. The timer's own samples make up for
// what perf events cannot see, such as the kernel's time for an ordinary user.
//
// A sample copies 384 bytes of stack at first, and up to 63 KiB in a thread that needs more. Past
// that, the stack at the timer's tick stands in; if a hook comes first, the sample is cut. A ring
// holds 70 to 4,700 samples, by the number of threads and events, or 4 to 500 with deep copies. So
// a thread with a small ring is sampled less often: 1,200 times a second with copies of 16 KiB, and
// 600 with its limit of 32 KiB. A thread without hooks is sampled from its first tick on, so its
// earlier events are not counted.
//
// Only the owning thread calls, with signals blocked; once it is gone, any one thread may.
#ifndef CPROF_MEASURE_SAMPLER_H
#define CPROF_MEASURE_SAMPLER_H

#include "runtime/hot/caller.h"
#include "runtime/measure/event_rings.h"
#include "runtime/measure/light_timer.h"
#include "runtime/measure/sample_paths.h"

struct sampler {
    struct sample_paths paths;
    struct backtrace *scratch; // NULL until it is needed
    struct event_rings rings;
    struct light_timer light;
    uint64_t unloads_seen;
    bool addresses_hold;      // no library has been unloaded since the samples at hand were taken
    uint64_t rings_opened_at; // by the thread's CPU clock
    uint64_t watched_ns;      // the CPU time before that, which the first tick speaks for
    uint64_t cpu_read, collected; // the thread's last cpu_ns, and the weight charged since
    uint64_t paused_share;        // of the samples at hand, in 65536ths
    struct perf_sample sample;
};

// Readies `hot` in any case, and starts sampling if the settings ask for it. `has_host` tells that
// the thread probably runs much code without hooks.
void sampler_start(struct sampler *sampler, struct records *records, struct rows *rows,
                   struct site_cache *sites, timer_handler *handler, bool has_host);

// A sample does not tell when it was taken, so the next ones are split in this proportion between
// the program and a pause.
void sampler_set_share(struct sampler *sampler, uint64_t recorded, uint64_t elapsed);

// As a pass begins: charges the samples in the rings to the open calls of `stack`. `caller` is on
// the program's stack. `interrupted` is NULL, except at a tick.
void sampler_drain(struct sampler *sampler, const struct stack *stack, const struct caller *caller,
                   const struct registers *interrupted);

// As it ends: the samples since then are the profiler's own overhead.
void sampler_drain_overhead(struct sampler *sampler);

// At a tick, after sampler_drain. Only light mode has `open` frames apart from the shadow stack's.
void sampler_take(struct sampler *sampler, struct registers interrupted,
                  const struct named_frames *open);

// In a forked child, at once: a hook that the fork interrupted may be about to look at the ring.
void sampler_note_fork(const struct sampler *sampler);

// At the thread's end: settles what is outstanding, and stops.
void sampler_finish(struct sampler *sampler);
void sampler_stop(struct sampler *sampler);

#endif
