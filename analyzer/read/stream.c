#include "analyzer/read/stream.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/names.h"
#include "analyzer/read/bomb_guard.h"
#include "analyzer/read/cursor.h"
#include "analyzer/read/decompress.h"
#include "analyzer/read/scratch.h"
#include "trace_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    WINDOW_SIZE = 1 << 16,
    MAGIC_SIZE = sizeof TRACE_FRAME_MAGIC - 1,
    // A program's own output may be among the frames, but a process sends one as it starts.
    MOST_BYTES_BEFORE_A_FRAME = 1 << 20,
};

struct stream_file {
    struct scratch_file contents;
    struct segment_walk walk;
    uint32_t next_sequence;
    bool has_gap;
};

static struct {
    struct string_pool strings;
    ARRAY(struct stream *) streams;
    ARRAY(struct stream_file *) files;
    struct map stream_index, file_index; // by interned path
} kept;

struct reading {
    const char *name;
    struct stream *stream;
    struct decompressor *source;
    struct map file_index; // by a frame's `file`
    const char *fault;
    struct stream_sizes sizes;
    size_t next, end; // in `window`
    char window[WINDOW_SIZE];
};

static bool holds_too_much(const struct reading *reading)
{
    return stream_is_bomb(&reading->sizes, decompressor_input_size(reading->source));
}

// Returns whether `size` bytes are ready at `next`.
static bool want(struct reading *reading, size_t size)
{
    if (reading->end - reading->next < size && !holds_too_much(reading)) {
        reading->end -= reading->next;
        memmove(reading->window, reading->window + reading->next, reading->end);
        reading->next = 0;
        reading->end += decompressor_read(reading->source, reading->window + reading->end,
                                          WINDOW_SIZE - reading->end);
    }
    return reading->end - reading->next >= size;
}

static uint32_t add_file(struct reading *reading)
{
    struct stream *stream = reading->stream;
    const char *path =
        intern_format(&kept.strings, "%s#%zu", reading->name, stream->paths.count + 1);

    array_append(&stream->paths, path);
    return *map_slot(&kept.file_index, (uintptr_t)path, 0) =
               array_append(&kept.files, memory_allocate(1, sizeof(struct stream_file)));
}

static bool keep_frame(struct reading *reading, const struct trace_frame *frame)
{
    uint32_t index = map_find(&reading->file_index, frame->file, 0);

    if (index == MAP_ABSENT && frame->sequence == 0 && frame->offset == 0 &&
        frame->size >= sizeof(struct trace_header))
        index = *map_slot(&reading->file_index, frame->file, 0) = add_file(reading);

    struct stream_file *file = index == MAP_ABSENT ? NULL : kept.files.items[index];

    // What follows a lost frame would pass stale counts off as final ones.
    if (!file || (file->has_gap |= frame->sequence != file->next_sequence++ ||
                                   frame->offset > file->contents.size)) {
        reading->fault = "a part of it is missing or damaged";
        reading->sizes.skipped += frame->size;
        return true;
    }
    stream_sizes_add(&reading->sizes, &file->walk, frame->bytes, frame->size, frame->offset, true);
    return scratch_write(&file->contents, frame->bytes, frame->size, frame->offset);
}

// The length of the sound frame at `next`, or 0.
static size_t take_frame(struct reading *reading, struct trace_frame *frame)
{
    if (!want(reading, TRACE_FRAME_HEAD))
        return 0;
    memcpy(frame, reading->window + reading->next, TRACE_FRAME_HEAD);

    size_t length = TRACE_FRAME_HEAD + (size_t)frame->size;

    if (frame->size > TRACE_FRAME_CAPACITY || frame->size % sizeof(uint64_t) != 0 ||
        !want(reading, length))
        return 0;
    memcpy(frame, reading->window + reading->next, length);
    return frame->check == trace_frame_check(frame) ? length : 0;
}

// These two fail only if what they read cannot be kept.
static bool read_frames(struct reading *reading)
{
    struct trace_frame frame;

    while (want(reading, MAGIC_SIZE) && (reading->stream->paths.count > 0 ||
                                         reading->sizes.skipped < MOST_BYTES_BEFORE_A_FRAME)) {
        const char *start = reading->window + reading->next;
        size_t ready = reading->end - reading->next;
        const char *found = memmem(start, ready, TRACE_FRAME_MAGIC, MAGIC_SIZE);
        size_t skip = found ? (size_t)(found - start) : ready - (MAGIC_SIZE - 1);

        reading->next += skip;
        reading->sizes.skipped += skip;
        if (!found)
            continue;

        size_t length = take_frame(reading, &frame);

        if (length == 0) {
            reading->fault = "a part of it is cut short or damaged";
            reading->sizes.skipped += sizeof frame; // what it took to find that out
        } else if (!keep_frame(reading, &frame)) {
            return false;
        }
        reading->next += length ? length : MAGIC_SIZE;
    }
    return true;
}

static bool read_one_file(struct reading *reading, bool is_pack)
{
    uint32_t index = add_file(reading);
    struct stream_file *file = kept.files.items[index];

    reading->stream->is_one_file = true;
    for (; want(reading, 1); reading->next = reading->end) {
        const char *bytes = reading->window + reading->next;
        size_t size = reading->end - reading->next;

        if (is_pack)
            reading->sizes.packed += size;
        else
            stream_sizes_add(&reading->sizes, &file->walk, bytes, size, file->contents.size, false);
        if (!scratch_write(&file->contents, bytes, size, file->contents.size))
            return false;
    }
    return true;
}

static bool read_pack(struct reading *reading)
{
    int descriptor = -1;

    if (read_one_file(reading, true))
        stream_open_file(reading->stream->paths.items[0], &descriptor);
    reading->stream->pack = intern_format(&kept.strings, "/proc/self/fd/%d", descriptor);
    return descriptor >= 0;
}

static bool read_contents(struct reading *reading, struct error *error)
{
    bool is_empty = !want(reading, 1); // and zeros follow what this reads
    bool is_kept = starts_with(reading->window, TRACE_MAGIC)  ? read_one_file(reading, false)
                   : starts_with(reading->window, PACK_MAGIC) ? read_pack(reading)
                                                              : read_frames(reading);
    const char *fault = decompressor_fault(reading->source);

    if (!is_kept)
        return error_set(error, "cannot keep a copy of %s: %s. Set TMPDIR to a place with room.",
                         reading->name, strerror(errno));
    if (holds_too_much(reading))
        return error_set(error,
                         "%s unpacks to far more than its headers account for, and is refused. If "
                         "you trust it, unpack it to a file yourself, and name that.",
                         reading->name);
    // Damage is noticed only at a checksum, long after the bytes that it changed.
    if (fault && (reading->stream->is_one_file || reading->stream->paths.count == 0))
        return error_set(error, "cannot read %s: %s.", reading->name, fault);
    if ((fault = fault ? fault : reading->fault))
        reading->stream->fault =
            intern_format(&kept.strings, "%s is not whole: %s.", reading->name, fault);
    if (reading->stream->paths.count > 0)
        return true;
    if (fault)
        return error_set(error, "%s", reading->stream->fault);
    return error_set(error, "%s %s. A program writes one there with: cprof run -o - PROGRAM",
                     reading->name, is_empty ? "is empty, with no trace" : "holds no cprof trace");
}

static const struct stream *read_descriptor(int descriptor, const char *name, struct error *error)
{
    struct reading *reading = memory_allocate(1, sizeof *reading);
    struct stream *stream = memory_allocate(1, sizeof *stream);

    array_append(&kept.streams, stream);
    reading->name = name;
    reading->stream = stream;
    reading->source = decompressor_create(descriptor);

    bool success = read_contents(reading, error);

    decompressor_destroy(reading->source);
    map_free(&reading->file_index);
    free(reading);
    return success ? stream : NULL;
}

const struct stream *stream_read(const char *path, struct error *error)
{
    bool is_standard = strcmp(path, "-") == 0;
    const char *name = intern(&kept.strings, is_standard ? "standard input" : path);
    uint32_t known = map_find(&kept.stream_index, (uintptr_t)name, 0);

    if (known != MAP_ABSENT)
        return kept.streams.items[known];

    int descriptor = is_standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    const struct stream *stream = NULL;

    if (descriptor < 0)
        error_set(error, "cannot read %s: %s", name, strerror(errno));
    else if (isatty(descriptor))
        error_set(error, "%s is a terminal. Pipe a trace into it, or name a file.", name);
    else if ((stream = read_descriptor(descriptor, name, error)))
        *map_slot(&kept.stream_index, (uintptr_t)name, 0) = kept.streams.count - 1;
    if (!is_standard && descriptor >= 0)
        close(descriptor);
    return stream;
}

bool stream_open_file(const char *path, int *descriptor)
{
    uint32_t index = kept.files.count == 0
                         ? MAP_ABSENT
                         : map_find(&kept.file_index, (uintptr_t)intern(&kept.strings, path), 0);

    if (index != MAP_ABSENT)
        *descriptor = scratch_open(&kept.files.items[index]->contents);
    return index != MAP_ABSENT;
}

bool path_is_pipe(const char *path)
{
    struct stat status;

    return strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

// Gives the first bytes of a regular file, once unpacked, and whether they had to be.
static bool read_magic(const char *path, char *magic)
{
    struct stat status;
    int descriptor = open_regular_file(path, &status);

    if (descriptor < 0)
        return false;

    struct decompressor *source = decompressor_create(descriptor);
    bool is_compressed = decompressor_is_unpacking(source);

    decompressor_read(source, magic, MAGIC_SIZE);
    decompressor_destroy(source);
    close(descriptor);
    return is_compressed;
}

bool file_is_stream(const char *path)
{
    char magic[MAGIC_SIZE + 1] = "";
    bool is_compressed = read_magic(path, magic);

    return starts_with(magic, TRACE_FRAME_MAGIC) ||
           (is_compressed && starts_with(magic, TRACE_MAGIC));
}

bool file_has_pack_magic(const char *path)
{
    char magic[MAGIC_SIZE + 1] = "";

    return !read_magic(path, magic) && starts_with(magic, PACK_MAGIC);
}

bool file_is_compressed_pack(const char *path)
{
    char magic[MAGIC_SIZE + 1] = "";

    return read_magic(path, magic) && starts_with(magic, PACK_MAGIC);
}
