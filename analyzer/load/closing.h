// Brings an image's threads up to its last known moment.
#ifndef CPROF_LOAD_CLOSING_H
#define CPROF_LOAD_CLOSING_H

#include "analyzer/read/image.h"

bool image_is_running(const struct image *image);

// The last moment known.
uint64_t image_end_ticks(const struct image *image);

// A thread that had not ended is taken to have run until then: its open calls get the time, or its
// `paused` does. Calling this again changes nothing.
void image_close_threads(struct image *image);

#endif
