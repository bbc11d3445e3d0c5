// A sampler outside keeps the binaries that it has sampled, but some milliseconds later. A script
// may have overwritten them by then, so a process that it follows keeps its own as it exits.
//
// Signals must be blocked.
#ifndef CPROF_PROCESS_LAST_COPIES_H
#define CPROF_PROCESS_LAST_COPIES_H

// When the runtime is loaded.
void last_copies_prepare(void);

// At exit.
void last_copies_make(void);

#endif
