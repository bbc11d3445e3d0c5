// Foresees that the program which this process is about to execute will be lost without a word.
#ifndef CPROF_RUN_EXEC_LOSS_H
#define CPROF_RUN_EXEC_LOSS_H

// A negative error if `program` is profiled, will be unable to create a trace, and can tell no
// other process of that; else 0. `search` is the PATH to find it by, or NULL. The caller holds the
// store's lock.
int exec_loss_foresee(const char *program, const char *search);

#endif
