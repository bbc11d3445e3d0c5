// The reader's last step: makes the promises of image.h true.
#ifndef CPROF_READ_VERIFY_H
#define CPROF_READ_VERIFY_H

#include "analyzer/read/image.h"

// Leaves out what is not whole, adds it to the image's `damage`, and frees each thread's `ranges`.
void verify_threads(struct image *image);

#endif
