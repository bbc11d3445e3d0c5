// Reads what mpirun, mpiexec or srun tells a process through its environment.
#ifndef CPROF_CORE_LAUNCHERS_H
#define CPROF_CORE_LAUNCHERS_H

#include "runtime/store/job.h"

struct job launchers_read_job(void);

#endif
