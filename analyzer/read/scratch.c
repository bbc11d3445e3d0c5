#include "analyzer/read/scratch.h"

#include "analyzer/base/amount.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CHUNK_SIZE = 1 << 16 };

static int store = -1;
static uint64_t store_size;

static int create_nameless(void)
{
    const char *directory = getenv("TMPDIR");
    int descriptor =
        open(directory && *directory ? directory : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

    return descriptor >= 0 ? descriptor : memfd_create("cprof", MFD_CLOEXEC);
}

static bool write_all(int descriptor, const char *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(descriptor, bytes + done, size - done, (off_t)(offset + done));

        if (written < 0)
            return false;
        done += written;
    }
    return true;
}

static bool is_all_zeros(const char *bytes, size_t size)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

bool scratch_write(struct scratch_file *file, const void *bytes, size_t size, uint64_t offset)
{
    if (store < 0 && (store = create_nameless()) < 0)
        return false;
    for (size_t done = 0, part; done < size; done += part, offset += part) {
        part = amount_min(size - done, CHUNK_SIZE - offset % CHUNK_SIZE);
        if (offset / CHUNK_SIZE == file->chunks.count) {
            array_append(&file->chunks, store_size);
            store_size += CHUNK_SIZE;
        }

        bool stays_a_hole = offset >= file->size && is_all_zeros((const char *)bytes + done, part);

        if (!stays_a_hole &&
            !write_all(store, (const char *)bytes + done, part,
                       file->chunks.items[offset / CHUNK_SIZE] + offset % CHUNK_SIZE))
            return false;
        file->size = amount_max(file->size, offset + part);
    }
    return true;
}

static bool fill_copy(int copy, const struct scratch_file *file)
{
    static char bytes[CHUNK_SIZE];

    for (uint64_t offset = 0; offset < file->size; offset += CHUNK_SIZE) {
        // It is short only if the store ends in a hole.
        ssize_t size = pread(store, bytes, amount_min(file->size - offset, CHUNK_SIZE),
                             (off_t)file->chunks.items[offset / CHUNK_SIZE]);

        if (size < 0 ||
            (size > 0 && !is_all_zeros(bytes, size) && !write_all(copy, bytes, size, offset)))
            return false;
    }
    return ftruncate(copy, (off_t)file->size) == 0;
}

static int make_copy(const struct scratch_file *file)
{
    int copy = create_nameless();

    if (copy < 0 || fill_copy(copy, file))
        return copy;

    int error = errno;

    close(copy);
    errno = error;
    return -1;
}

int scratch_open(const struct scratch_file *file)
{
    // A file is usually opened several times in a row.
    static const struct scratch_file *latest;
    static int copy = -1;

    if (file != latest || copy < 0) {
        if (copy >= 0)
            close(copy);
        copy = make_copy(file);
        latest = file;
    }
    return copy < 0 ? -1 : fcntl(copy, F_DUPFD_CLOEXEC, 0);
}
