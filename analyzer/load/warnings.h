// Words for all that a reader of the profile should know about how it came to be.
// Each function also clears `complete` where its warnings mean that something is missing.
#ifndef CPROF_LOAD_WARNINGS_H
#define CPROF_LOAD_WARNINGS_H

#include "analyzer/read/inputs.h"
#include "analyzer/resolve/resolver.h"

void warn_of_inputs(struct profile *profile, const struct inputs *inputs);

// Damage, losses and limits. `process` is the one made from `image`.
void warn_of_image(struct profile *profile, const struct image *image,
                   const struct process *process);

// For a report that shows times.
void warn_of_line_counting(struct profile *profile, const struct process *process);

void warn_of_endings(struct profile *profile);
void warn_of_binaries(const struct resolver *resolver);

#endif
