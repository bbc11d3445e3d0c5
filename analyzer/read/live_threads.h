// What the kernel knows of a running process's threads. A thread writes its own name and CPU time
// into the trace only at a hook, so those of one that is blocked, or in a long call, are stale
// there.
#ifndef CPROF_READ_LIVE_THREADS_H
#define CPROF_READ_LIVE_THREADS_H

#include "analyzer/read/image.h"

// Does nothing unless the image's process is running here, under the pid that its trace gives.
void update_live_threads(struct image *image);

#endif
