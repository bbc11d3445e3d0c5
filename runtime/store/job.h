// A process's place in a parallel job.
#ifndef CPROF_STORE_JOB_H
#define CPROF_STORE_JOB_H

#include <stdint.h>

struct job {
    int rank;      // -1 outside a job of several ranks, and then the rest is 0
    uint32_t size; // 0 if the launcher does not say
    uint64_t id;   // the same for all its ranks; 0 if the launcher gives none
};

#endif
