// Sampling by a timer on the thread's CPU time. It interrupts the thread, and the time since the
// last tick goes to the stack that was running. Light mode has no other sampler inside the program.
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

// What perf events leave to the timer. Even with nothing, its ticks have their rings read.
enum timer_duty { IS_OFF, CHARGES_NOTHING, CHARGES_KERNEL_TIME, CHARGES_ALL_TIME };

struct light_timer {
    timer_handler *handler;
    int id; // plus one, or 0
    enum timer_duty duty;
    bool is_refused;            // it could not take over
    uint64_t cpu_ns;            // the thread's clock, as far as its time has been dealt with
    struct ticked_times ticked; // at the same moment
    uint64_t rests_until;       // by that clock, after a walk that took long
};

struct tick {
    uint64_t weight;
    bool is_late; // its stack was found long after it fell, and says nothing of that time
};

void light_timer_start(struct light_timer *timer, enum timer_duty duty, timer_handler *handler);

// From now on the thread samples all its time itself, and `cprof run` is told to leave it alone.
void light_timer_take_over(struct light_timer *timer);

// From the timer's handler: the time that this tick speaks for. If its stack is then walked, the
// second function is called afterwards.
struct tick light_timer_weigh(struct light_timer *timer);
void light_timer_leave_out_walk(struct light_timer *timer);

// In light mode: gives a tick to the whole stack.
void light_timer_charge(struct records *records, struct walker walker,
                        const struct named_frames *open, struct tick tick);

void light_timer_stop(struct light_timer *timer);

#endif
