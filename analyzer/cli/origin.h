// Where a loaded profile came from. `traces` are the operands that it was loaded from.
#ifndef CPROF_CLI_ORIGIN_H
#define CPROF_CLI_ORIGIN_H

#include "analyzer/cli/options.h"

#include <sys/types.h>

// Whether its source paths come from the user's own binaries, and not from a pack or from binaries
// that may have come with the trace. `is_strict` also refuses a run that is dated in the future.
bool has_own_source_paths(const struct profile *profile, const char *const *traces, size_t count,
                          const struct options *options, bool is_strict);

// The owner's permissions, and those that all of `traces` give to others.
mode_t mode_of_inputs(const char *const *traces, size_t count);

#endif
