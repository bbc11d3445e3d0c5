// Which of a profile's ranks ran together.
//
// A rank is a run: the process that the launcher started, and all that descend from it. Where the
// launcher names no job, the nth start of each rank is taken to belong to the nth job.
#ifndef CPROF_RANKS_JOBS_H
#define CPROF_RANKS_JOBS_H

#include "analyzer/model/profile.h"

struct job {
    uint32_t first_process;
    uint32_t ranks; // that have a trace here; 0 for a run outside any job
};

// Zeroed at first.
struct jobs {
    ARRAY(struct job) list;     // in order of their first processes
    ARRAY(uint32_t) by_process; // an index in `list`
    struct map by_run, launches, starts, by_start;
};

// Takes in the processes that were added since the last call.
void jobs_update(struct jobs *jobs, const struct profile *profile);

void jobs_free(struct jobs *jobs);

// Of jobs that lack some ranks' traces.
void warn_of_jobs(struct profile *profile);

#endif
