// Tells a program's name from its arguments, which may hold passwords.
//
// A profile has a program's arguments only in each process's `command`. Warnings name a process by
// `program`. The values of watched calls are kept from exports for the same reason.
#ifndef CPROF_TRANSFORM_ARGUMENTS_H
#define CPROF_TRANSFORM_ARGUMENTS_H

#include "analyzer/model/profile.h"

// Gives each process its `arguments_key`, and a `program` that holds no argument even if argv[0]
// was a whole command line. Neither depends on `keeps`, without which each `command` is cut to the
// program's name. Returns whether any arguments are left.
bool profile_settle_arguments(struct profile *profile, bool keeps);

// Unless it `keeps` them, drops the arguments and results of watched calls. Returns whether any may
// be left, here or on a timeline.
bool profile_settle_values(struct profile *profile, bool keeps);

// The end of its `command`, from the space before the first argument; or "".
const char *process_arguments(const struct process *process);

// Whether or not its `command` still has them. Needs profile_settle_arguments.
bool process_had_arguments(const struct process *process);

#endif
