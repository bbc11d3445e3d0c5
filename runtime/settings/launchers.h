// Reads what mpirun, mpiexec, srun or a job array's scheduler tells a process through its
// environment.
#ifndef CPROF_SETTINGS_LAUNCHERS_H
#define CPROF_SETTINGS_LAUNCHERS_H

#include "runtime/run/job.h"

struct job launchers_read_job(void);

// The pattern that gives each rank and each task a file of its own.
const char *launchers_usual_output(const struct job *job);

#endif
