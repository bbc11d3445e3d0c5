#include "tools/command/compressor.h"

#include "runtime/run/trace_create.h"
#include "tools/command/command.h"
#include "trace_snapshot.h"
#include "trace_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *program, *extension, *magic;
} compressors[] = {{"gzip", ".gz", "\x1f\x8b"}, {"zstd", ".zst", "\x28\xb5"}};

const char *compressor_for(const char *output)
{
    const char *extension = strrchr(output, '.');

    for (size_t index = 0; extension && index < COUNT_OF(compressors); index++) {
        if (strcmp(extension, compressors[index].extension) == 0)
            return compressors[index].program;
    }
    return NULL;
}

const char *compressor_extension(const char *compressor)
{
    return compressors[strcmp(compressor, compressors[0].program) != 0].extension;
}

// It gets a process group of its own, out of the reach of a Ctrl-C. Returns an errno, or 0.
static int spawn(const char *program, bool unpacks, int input, int output, pid_t *pid)
{
    char *words[] = {(char *)program, unpacks ? "-dc" : "-c", "-q", NULL};
    ARRAY(char *) environment = {0};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;

    for (char **entry = environ; *entry; entry++) {
        if (!string_after(*entry, "LD_PRELOAD=")) // or it would be profiled
            array_append(&environment, *entry);
    }
    array_append(&environment, NULL);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (unpacks)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    int error = posix_spawnp(pid, program, &actions, &attributes, words, environment.items);

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    array_free(&environment);
    return error;
}

// Puts the program between `file` and a pipe. Returns the pipe's other end, or a negative error.
static int attach(const char *program, bool unpacks, int file, pid_t *pid)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return -errno;

    int error = spawn(program, unpacks, unpacks ? file : ends[0], unpacks ? ends[1] : file, pid);
    int own = ends[!unpacks];

    close(ends[unpacks]);
    if (error)
        close(own);
    return error ? -error : own;
}

int compressor_start(const char *compressor, int output, pid_t *pid)
{
    return attach(compressor, false, output, pid);
}

static bool read_frame(FILE *stream, struct trace_frame *frame)
{
    return fread(frame, TRACE_FRAME_HEAD, 1, stream) == 1 &&
           memcmp(frame->magic, TRACE_FRAME_MAGIC, sizeof frame->magic) == 0 &&
           frame->size <= sizeof frame->bytes && fread(frame->bytes, frame->size, 1, stream) == 1;
}

// cprof run sends every header first, so a stream with no snapshot need not be read to its end.
static bool holds_expendable_run(FILE *stream)
{
    struct name_place {
        uint64_t file, offset;
    };
    ARRAY(struct name_place) places = {0};
    struct trace_frame frame;
    size_t frames = 0, next = 0;

    for (; read_frame(stream, &frame) && (frame.sequence == 0 || next < places.count); frames++) {
        struct trace_header header;

        memcpy(&header, frame.bytes, sizeof header);
        if (frame.sequence == 0 && header.flags & TRACE_PROCESS_SNAPSHOT)
            array_append(&places, (struct name_place){
                                      frame.file, header.length - sizeof(struct trace_snapshot) +
                                                      offsetof(struct trace_snapshot, name)});
        if (frame.sequence == 0 || frame.file != places.items[next].file ||
            places.items[next].offset - frame.offset >= frame.size)
            continue;
        if (frame.bytes[places.items[next].offset - frame.offset] != '\0')
            break;
        next++;
    }

    bool is_expendable = frames > 0 && next == places.count;

    array_free(&places);
    return is_expendable;
}

bool compressed_file_is_expendable(const char *path)
{
    int file = path_open_regular(path, O_RDONLY), unpacked = -1;
    char magic[2];
    pid_t pid = 0;

    if (file < 0)
        return false;
    for (size_t index = 0; index < COUNT_OF(compressors); index++) {
        if (pread(file, magic, sizeof magic, 0) == sizeof magic &&
            memcmp(magic, compressors[index].magic, sizeof magic) == 0)
            unpacked = attach(compressors[index].program, true, file, &pid);
    }
    close(file);

    FILE *stream = unpacked >= 0 ? fdopen(unpacked, "r") : NULL;

    if (!stream)
        return false;

    bool is_expendable = holds_expendable_run(stream);

    fclose(stream);
    waitpid(pid, NULL, 0);
    return is_expendable;
}
