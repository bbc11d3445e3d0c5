// How the sampler in `cprof run` makes itself known to the programs that it follows: by a variable.
//
// The variable can reach processes that the sampler does not follow, as by ssh or sudo, and can
// outlast it. So a process checks it before it relies on the sampler.
#ifndef CPROF_RUN_SAMPLER_OFFER_H
#define CPROF_RUN_SAMPLER_OFFER_H

#include <signal.h>

#include "runtime/os/text.h"

#define SAMPLER_VARIABLE "CPROF_SAMPLER"

// Makes the sampler write all that it has, at once.
enum { SAMPLER_HURRY_SIGNAL = SIGURG };

// Follows a program's name.
#define SAMPLED_WITHOUT_HOOKS                                                                      \
    " has no hooks, so it is sampled. Building it with cprof-cc would add exact counts of calls."

// Its value where perf events are forbidden: processes without hooks are to sample themselves.
#define SAMPLER_IS_TIMER "timer"

struct sampler_offer {
    uint64_t pid, start_time;       // the sampler's; 0 if there is no offer
    uint64_t root, root_start_time; // it follows this process and its descendants
    uint64_t user;
    uint64_t namespaces; // a hash of those that give pids and times their meaning
    uint64_t hz, sees_kernel;
    uint64_t messages; // the standard error of `cprof run`, by sampler_offer_messages
};

// In the sampler: the variable's value. Empty if no program could check it.
void sampler_offer_write(struct text *value, uint32_t root, uint64_t hz, bool sees_kernel,
                         uint64_t messages);

// Tells this process's standard error from other files.
uint64_t sampler_offer_messages(void);

// In a program that has just been executed. `value` may be NULL. All zeros, unless the sampler is
// following this process.
struct sampler_offer sampler_offer_read(const char *value);

// Whether an offer that this process or its parent has read still holds.
bool sampler_offer_holds(const struct sampler_offer *offer);

#endif
