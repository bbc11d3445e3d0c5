#include "analyzer/read/pack_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Opening a device can have effects and opening a pipe can block, so look first.
bool pack_file_open(struct cursor *cursor, const char *path)
{
    struct stat status;

    errno = EINVAL;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;

    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (descriptor >= 0)
        cursor_open(cursor, descriptor, status.st_size);
    return descriptor >= 0;
}

void pack_file_close(struct cursor *cursor)
{
    close(cursor->descriptor);
    cursor_close(cursor);
}

bool file_has_pack_magic(const char *path)
{
    char magic[sizeof PACK_MAGIC - 1];
    struct cursor cursor;

    if (!pack_file_open(&cursor, path))
        return false;

    bool has_magic =
        cursor_read(&cursor, magic, sizeof magic) && memcmp(magic, PACK_MAGIC, sizeof magic) == 0;

    pack_file_close(&cursor);
    return has_magic;
}
