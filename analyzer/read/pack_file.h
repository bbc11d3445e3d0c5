// Tells a pack from the other files that can be named. analyzer/pack reads its contents.
#ifndef CPROF_READ_PACK_FILE_H
#define CPROF_READ_PACK_FILE_H

#include "analyzer/read/cursor.h"

#define PACK_MAGIC "\211cpack\r\n"

// False, with errno set, unless `path` is a regular file that can be read.
bool pack_file_open(struct cursor *cursor, const char *path);

void pack_file_close(struct cursor *cursor);

// Whether the file at `path` starts as a pack does, of whatever version.
bool file_has_pack_magic(const char *path);

#endif
