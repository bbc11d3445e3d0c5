// Light mode's sampler inside the program. A timer on the thread's CPU time interrupts it, and the
// time since the last tick goes to the stack that was running.
//
// A tick that falls in the kernel is delivered on the way back, so its stack is the one that asked
// for that work. Only the owning thread calls, with signals blocked; once it is gone, any one
// thread may stop its timer.
#ifndef CPROF_MEASURE_LIGHT_TIMER_H
#define CPROF_MEASURE_LIGHT_TIMER_H

#include "runtime/code/named_frames.h"
#include "runtime/code/site_cache.h"
#include "runtime/os/cpu_timer.h"
#include "runtime/os/usage.h"
#include "runtime/record/records.h"

// What `cprof run` leaves to the timer.
enum timer_duty { CHARGES_NOTHING, CHARGES_KERNEL_TIME, CHARGES_ALL_TIME };

struct light_timer {
    struct records *records;
    struct site_cache *sites;
    timer_handler *handler;
    int id; // plus one, or 0
    enum timer_duty duty;
    bool is_refused;            // it could not take over
    uint64_t cpu_ns;            // the thread's clock, as far as its time has been dealt with
    struct ticked_times ticked; // at the same moment
    uint64_t rests_until;       // by that clock, after a walk that took long
};

void light_timer_start(struct light_timer *timer, struct records *records, struct site_cache *sites,
                       timer_handler *handler);

// From now on the thread samples all its time itself, and `cprof run` is told to leave it alone.
void light_timer_take_over(struct light_timer *timer);

// From the timer's handler.
void light_timer_tick(struct light_timer *timer, struct registers interrupted,
                      const struct named_frames *open);

void light_timer_start_process(void);

void light_timer_stop(struct light_timer *timer);

#endif
