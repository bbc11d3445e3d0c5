// Reads one trace file.
#ifndef CPROF_READ_IMAGE_READER_H
#define CPROF_READ_IMAGE_READER_H

#include "analyzer/read/image.h"

// Fails only if the header is unusable. The caller frees the image after a success.
bool image_read(struct image *image, const char *path, struct error *error);

#endif
