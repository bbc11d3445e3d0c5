// Reads one trace file.
#ifndef CPROF_READ_IMAGE_READER_H
#define CPROF_READ_IMAGE_READER_H

#include "analyzer/read/cursor.h"
#include "analyzer/read/image.h"

// Fails only if the header is unusable. The caller frees the image after a success.
bool image_read(struct image *image, const char *path, struct error *error);

// The cursor is at the start of a segment of `size` bytes. False if that is damaged.
typedef bool extra_reader(void *context, struct cursor *cursor, uint32_t size);

// Reads the image's extra segments of one type from its trace. False if any is damaged or gone.
bool image_read_extras(const struct image *image, const char *path, uint32_t type,
                       extra_reader *read, void *context);

#endif
