// Makes one thread of the two that a light trace may have for it: the program's, with its pairs and
// perhaps a timer's samples, and that of a sampler outside.
#ifndef CPROF_LOAD_LIGHT_THREADS_H
#define CPROF_LOAD_LIGHT_THREADS_H

#include "analyzer/read/image.h"

// Either writer may have counted several threads together. Groups that share a thread become one.
// Also sets `unseen_ns` and `stackless_ns`. The threads have been closed: see closing.h.
void image_join_light_threads(struct image *image);

#endif
