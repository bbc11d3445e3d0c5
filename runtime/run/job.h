// A process's place in a parallel job, and in a job array. The `cprof` command uses this too.
#ifndef CPROF_RUN_JOB_H
#define CPROF_RUN_JOB_H

#include "runtime/os/text.h"

struct array_task {
    uint64_t array;  // its job's number; 0 if the scheduler does not say
    uint32_t number; // its index plus 1; 0 outside an array
};

struct job {
    int rank;      // -1 outside a job of several ranks, and then the next two are 0
    uint32_t size; // 0 if the launcher does not say
    uint64_t id;   // the same for all its ranks; 0 if the launcher gives none
    struct array_task task;
};

// `variable` looks in the environment.
struct array_task job_read_array_task(const char *(*variable)(const char *name));

// Adds "ARRAY_INDEX", as Slurm writes it.
void job_add_task_name(struct text *text, struct array_task task);

#endif
