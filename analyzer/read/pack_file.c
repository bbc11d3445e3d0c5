#include "analyzer/read/pack_file.h"

#include <unistd.h>

bool pack_file_open(struct cursor *cursor, const char *path)
{
    struct stat status;
    int descriptor = open_regular_file(path, &status);

    if (descriptor >= 0)
        cursor_open(cursor, descriptor, status.st_size);
    return descriptor >= 0;
}

void pack_file_close(struct cursor *cursor)
{
    close(cursor->descriptor);
    cursor_close(cursor);
}
