// How far long work has come. Whoever does the work reports; whoever owns the terminal listens.
#ifndef CPROF_BASE_PROGRESS_H
#define CPROF_BASE_PROGRESS_H

#include <stddef.h>

// `total` is 0 if it is unknown. `stage` is NULL when the work is over.
typedef void progress_listener(const char *stage, size_t done, size_t total);

void progress_listen(progress_listener *listener);

// Reads a clock at most, so call it every few thousand steps.
void progress_report(const char *stage, size_t done, size_t total);

// Call it before printing anything.
void progress_end(void);

#endif
