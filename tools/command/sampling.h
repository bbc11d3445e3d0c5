// Decides how `cprof run` has a program sampled, by the variables and by the program's file.
#ifndef CPROF_COMMAND_SAMPLING_H
#define CPROF_COMMAND_SAMPLING_H

#include "runtime/os/event_kinds.h"
#include "tools/command/program.h"

struct sampling {
    bool is_outside;  // a sampler must be started
    bool makes_trace; // as the program will have no runtime, or one that misses its end
    bool keeps_pid;   // the runtime will wait for the sampler, so `cprof run` need not
};

// Where the runtime's timer must stand in, this sets the variable that says so; and where nothing
// can, it says why.
struct sampling sampling_choose(const char *program, enum program_kind kind);

// Samples a second, by the variables.
uint64_t sampling_rate(void);

// What it samples, by CPROF_EVENT. Light mode always has CPU time.
struct event_list sampling_events(void);

// Why perf events are refused to this user, and the way out. The caller frees it.
char *sampling_explain_refusal(void);

// Takes the events that cannot be counted out of CPROF_EVENT, and says why.
void sampling_settle_events(void);

#endif
