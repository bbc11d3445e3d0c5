// A watched function's slowest calls in the whole process, with what is known of their insides.
#ifndef CPROF_WATCH_SLOW_CALLS_H
#define CPROF_WATCH_SLOW_CALLS_H

#include "runtime/hot/watched_call.h"
#include "runtime/watch/recent_samples.h"
#include "runtime/watch/watches.h"

// Keeps a call that the calling thread has just ended, if it is one of them. `chunk` is the number
// of the thread's present chunk. `recent` has the timer's samples, or is NULL. Needs the watches'
// lock.
void slow_calls_offer(struct watch *watch, const struct watched_call *call, uint32_t chunk,
                      const struct recent_samples *recent);

// Of the calling thread. Signals need not be blocked.
struct cpu_reading slow_calls_read_cpu(void);

#endif
