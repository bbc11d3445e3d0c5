// A profile's processes as repeats of one experiment. A run is a first process with all that
// descend from it, or one of each rank of a parallel job.
#ifndef CPROF_DIFF_RUNS_H
#define CPROF_DIFF_RUNS_H

#include "analyzer/model/profile.h"

struct run {
    const struct process *first;
    ARRAY(uint32_t) tallies;
};

struct runs {
    ARRAY(struct run) list; // in order of starting
};

void runs_find(struct runs *runs, const struct profile *profile);
void runs_free(struct runs *runs);

// Whether the two sets took turns, as in ABAB or ABBA, so that neither had the machine's good hour.
bool runs_are_interleaved(const struct runs *one, const struct runs *other);

#endif
