// What started this process: mpirun, mpiexec, srun or a job array's scheduler, which tell it
// through its environment; or a build system.
#ifndef CPROF_SETTINGS_LAUNCHERS_H
#define CPROF_SETTINGS_LAUNCHERS_H

#include "runtime/run/job.h"

struct job launchers_read_job(void);

// The pattern that gives each rank and each task a file of its own.
const char *launchers_usual_output(const struct job *job);

// Whether this is one of the small programs that configure, CMake or Meson run to learn about the
// system. Nobody wants their traces, which would litter the tree. This is decided when a program
// runs and not when it is built, so that a wrong guess cannot leave a binary that never records.
bool launchers_is_build_test(void);

#endif
