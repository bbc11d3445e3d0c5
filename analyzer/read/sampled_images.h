// A run's first trace may hold the samples of processes that have none of their own. This gives
// each an image, as if it had written a light trace.
#ifndef CPROF_READ_SAMPLED_IMAGES_H
#define CPROF_READ_SAMPLED_IMAGES_H

#include "analyzer/read/image.h"

// Moves their threads and modules to `image->sampled`. Unless the trace is light, the samples of
// its own process become such an image too, with the number 0.
void image_split_sampled(struct image *image);

// NULL if there is none with this number.
struct image *image_find_sampled(const struct image *image, uint32_t number);

#endif
