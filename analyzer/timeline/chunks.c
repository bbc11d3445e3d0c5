#include "analyzer/timeline/chunks.h"

#include "trace_timeline.h"

#include <errno.h>
#include <unistd.h>

enum { LARGEST_CHUNK = 16 << 20 };

// Returns how many bytes there were. A cursor would read far more than a chunk's head.
static size_t read_at(int descriptor, void *bytes, size_t size, uint64_t offset)
{
    size_t done = 0;

    while (done < size) {
        ssize_t part = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));

        if (part == 0 || (part < 0 && errno != EINTR))
            break;
        done += part < 0 ? 0 : part;
    }
    return done;
}

static bool open_again(struct chunk_file *file)
{
    if (file->descriptor < 0)
        file->descriptor = trace_file_reopen(file->path, file->image_id);
    return file->descriptor >= 0;
}

static void read_units(const struct chunk_file *file, const struct chunk *chunk,
                       struct units *units)
{
    size_t size = chunk->size - sizeof(struct trace_chunk), unit = sizeof *units->all.items;

    array_reserve(&units->all, size / unit);
    size = read_at(file->descriptor, units->all.items, size,
                   chunk->offset + sizeof(struct trace_chunk));
    units->used = units->all.count = size / unit;
    while (units->used > 0 && units->all.items[units->used - 1] == 0)
        units->used--;
}

static bool read_owner(const struct chunk_file *file, struct chunk *chunk)
{
    struct trace_chunk head;

    if (read_at(file->descriptor, &head, sizeof head, chunk->offset) < sizeof head)
        return false;
    chunk->thread = head.thread;
    chunk->number = head.number;
    return true;
}

// A read may pass a place that is still empty, and then find later events. But all that comes
// before the last event of one read is there for the next. False if the chunk changed hands.
static bool copy_chunk(const struct chunk_file *file, struct chunk *chunk)
{
    struct chunk after = *chunk;

    read_units(file, chunk, &chunk->copy);

    size_t used = chunk->copy.used;

    read_units(file, chunk, &chunk->copy);
    if (used < chunk->copy.used)
        chunk->copy.used = used;
    return read_owner(file, &after) && after.thread == chunk->thread &&
           after.number == chunk->number;
}

static int compare_chunks(const void *left_item, const void *right_item)
{
    const struct chunk *left = left_item, *right = right_item;

    return COMPARE(map_pair(left->thread, left->number), map_pair(right->thread, right->number))
               ?: COMPARE(left->offset, right->offset);
}

// The newest come first, as a ring takes the oldest.
static void copy_changing_chunks(struct chunk_file *file, bool is_ring)
{
    uint32_t thread = 0;

    for (size_t index = file->chunks.count; index-- > 0;) {
        struct chunk *chunk = &file->chunks.items[index];
        bool is_last = chunk->thread != thread;

        thread = chunk->thread;
        if ((is_ring || is_last) && !copy_chunk(file, chunk))
            chunk->copy.used = 0;
    }
}

void chunk_file_list(struct chunk_file *file, const struct image *image, const char *path)
{
    *file = (struct chunk_file){.path = memory_copy_string(path),
                                .image_id = image->file.header.image_id,
                                .descriptor = -1};
    array_each(extra, &image->extras) {
        struct chunk chunk = {.offset = extra->offset, .size = extra->segment.size};

        if (extra->segment.type != TRACE_SEGMENT_TIMELINE)
            continue;
        if (chunk.size > LARGEST_CHUNK || !open_again(file) || !read_owner(file, &chunk))
            file->is_damaged = true;
        else if (chunk.thread != 0)
            array_append(&file->chunks, chunk);
    }
    array_sort(&file->chunks, compare_chunks);
    if (image->file.live)
        copy_changing_chunks(file, image->file.header.timeline_ring_mb != 0);
}

void chunk_file_close(struct chunk_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
}

void chunk_file_free(struct chunk_file *file)
{
    chunk_file_close(file);
    array_each(chunk, &file->chunks)
        array_free(&chunk->copy.all);
    array_free(&file->chunks);
    free(file->path);
}

const struct units *chunk_read(struct chunk_file *file, const struct chunk *chunk,
                               struct units *buffer)
{
    if (chunk->copy.all.items)
        return &chunk->copy;
    buffer->used = buffer->all.count = 0;
    if (open_again(file))
        read_units(file, chunk, buffer);
    else
        file->is_damaged = true;
    return buffer;
}
