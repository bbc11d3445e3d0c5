// A profile's processes as runs, and its runs as repeats of one experiment.
//
// A run is a first process with all that descend from it, or one of each rank of a parallel job. A
// repeat is one run of each command: a single run, unless the profile is of a suite.
#ifndef CPROF_DIFF_RUNS_H
#define CPROF_DIFF_RUNS_H

#include "analyzer/model/profile.h"

struct run {
    const struct process *first;
    uint32_t ranks; // 0 outside a job
    ARRAY(const struct process *) processes;
    ARRAY(uint32_t) threads, tallies;
    double calls;

    // These are set by suite_match.
    uint32_t command; // equal for like runs on both sides; NONE if it is left out
    bool is_guessed;  // the other side has no run with its program and arguments
    uint32_t repeat;
    double weight; // less than 1 if its repeat has several runs of its command; 0 if it is left out
};

struct repeat {
    ARRAY(const struct run *) runs;
};

struct runs {
    ARRAY(struct run) list;       // in order of starting
    ARRAY(struct repeat) repeats; // at least one, after suite_match
};

void runs_find(struct runs *runs, const struct profile *profile);
void runs_free(struct runs *runs);

// Whether they did about the same work, as far as their calls show.
bool runs_are_alike(const struct run *one, const struct run *other);

// Whether each of `some` is also one of `all`.
bool runs_are_among(const struct runs *some, const struct runs *all);

// The mean over the repeats.
double runs_mean_of(const struct runs *runs, const struct profile *profile, uint32_t metric);

// By thread: what its figures are multiplied by in such a mean. The caller frees the result.
double *runs_thread_weights(const struct runs *runs, const struct profile *profile);

// Whether the repeats of two sets took turns, as in ABAB or ABBA, so that neither had the machine's
// good hour.
bool runs_are_interleaved(const struct runs *one, const struct runs *other);

#endif
