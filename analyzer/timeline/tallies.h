// Fills the profile's tables of values from what the runtime summed of the watched calls.
#ifndef CPROF_TIMELINE_TALLIES_H
#define CPROF_TIMELINE_TALLIES_H

#include "analyzer/timeline/timeline.h"

// Adds the recording's rows of watches, values and their bins. `chosen` is by function, or NULL for
// all.
void tallies_store(struct profile *profile, const struct recording *recording, const bool *chosen);

// Warns of what the watches left out.
void tallies_warn(struct profile *profile, const struct recording *recording);

// The calls in fine buckets from `first` to `last` took from `*least_ns` to `*most_ns`.
void bucket_bounds(const struct recording *recording, const struct trace_durations *durations,
                   uint32_t first, uint32_t last, int64_t *least_ns, int64_t *most_ns);

#endif
