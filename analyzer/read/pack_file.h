// A pack as a file. analyzer/pack reads its contents.
#ifndef CPROF_READ_PACK_FILE_H
#define CPROF_READ_PACK_FILE_H

#include "analyzer/read/cursor.h"

#define PACK_MAGIC "\211cpack\r\n"

// False, with errno set, unless `path` is a regular file that can be read.
bool pack_file_open(struct cursor *cursor, const char *path);

void pack_file_close(struct cursor *cursor);

#endif
