#include "tools/command/spool.h"

#include "runtime/run/members.h"
#include "runtime/run/trace_create.h"
#include "tools/command/command.h"
#include "trace_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct announced {
    char *path;
    uint64_t id;
    uint64_t length; // by the header that was sent: a process may still be running
};

struct sending {
    const struct sink *sink;
    ARRAY(struct announced) files;
};

// The runtime would expand a % in the directory's name.
static void point_output_into(const char *spool)
{
    struct writer pattern = {0};

    for (; *spool; spool++)
        write_bytes(&pattern, *spool == '%' ? "%%" : spool, *spool == '%' ? 2 : 1);
    write_string(&pattern, "/trace.bin");
    setenv("CPROF_OUTPUT", writer_text(&pattern), true);
    writer_finish(&pattern);
}

char *spool_create(void)
{
    const char *parent = getenv("TMPDIR") && *getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
    char *pattern = memory_format("%s/cprof.XXXXXX", parent);
    char *spool = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;

    if (spool)
        point_output_into(spool);
    else
        complain(STATUS_RUN_FAILED, "cannot make a directory in %s: %s. Set TMPDIR to another.",
                 parent, strerror(errno));
    free(pattern);
    return spool;
}

static int visit(const char *spool, neighbour_visitor *visitor, void *context)
{
    char *inside = memory_format("%s/", spool);
    int result = path_visit_neighbours(inside, visitor, context);

    free(inside);
    return result;
}

// A forked child holds its parent's file until it has one of its own.
static int check_writer(const struct text *path, void *unused)
{
    int descriptor = path_open_regular(path->data, O_RDONLY);
    bool is_written = descriptor >= 0 &&
                      (trace_file_is_written(descriptor) || trace_file_has_sampler(descriptor));

    (void)unused;
    if (descriptor >= 0)
        close(descriptor);
    return is_written;
}

bool spool_is_written(const char *spool)
{
    // Twice: a child may make its file, and leave its parent's, behind the back of one listing.
    for (int listing = 0; listing < 2; listing++) {
        if (visit(spool, check_writer, NULL) > 0)
            return true;
    }
    return false;
}

static int stop_at_trace(const struct text *path, void *needs_calls)
{
    struct member member;
    bool found =
        member_open(&member, path->data, O_RDONLY) == 0 &&
        !(*(bool *)needs_calls && trace_file_run_is_empty(member.descriptor, &member.header));

    member_close(&member);
    return found;
}

static bool has_trace(const char *spool, bool calls)
{
    return visit(spool, stop_at_trace, &calls) != 0;
}

struct last_image {
    uint32_t pid;
    uint64_t start_unix_ns;
    struct text path;
};

static int keep_if_later(const struct text *path, void *context)
{
    struct last_image *last = context;
    struct trace_header header;

    if (trace_file_read_header(path->data, &header) && header.pid == last->pid &&
        !(header.flags & TRACE_PROCESS_SNAPSHOT) && header.start_unix_ns > last->start_unix_ns)
        *last = (struct last_image){header.pid, header.start_unix_ns, *path};
    return 0;
}

void spool_note_end(const char *spool, pid_t pid, int status)
{
    struct last_image last = {.pid = pid};
    struct member member;

    visit(spool, keep_if_later, &last);
    if (member_open(&member, last.path.data, O_RDWR) == 0)
        member_settle(&member, trace_ending_of_wait(status));
    member_close(&member);
}

static int open_member(struct member *member, const char *path)
{
    int error = member_open(member, path, O_RDONLY);

    if (error != 0 && error != -ENODEV)
        complain(STATUS_RUN_FAILED, "cannot read %s: %s.", path, strerror(-error));
    return error;
}

// Every header goes first, so that a stream that is cut anywhere lacks part of a file it has named.
static int announce_file(const struct text *path, void *context)
{
    struct sending *sending = context;
    struct member member;
    int error = open_member(&member, path->data);

    if (error != 0)
        return error != -ENODEV;
    member_close(&member);

    struct trace_frame frame = {.file =
                                    trace_hash_word(member.header.image_id, sending->files.count),
                                .size = sizeof member.header};

    memcpy(frame.bytes, &member.header, sizeof member.header);
    array_append(&sending->files, (struct announced){memory_copy_string(path->data), frame.file,
                                                     member.header.length});
    return !sink_write(sending->sink, &frame, trace_frame_finish(&frame));
}

static bool send_rest(const struct announced *file, const struct sink *sink)
{
    struct trace_frame frame = {
        .file = file->id, .offset = sizeof(struct trace_header), .sequence = 1};
    struct member member;
    bool success = open_member(&member, file->path) == 0;

    for (; success && frame.offset < file->length; frame.offset += frame.size, frame.sequence++) {
        uint64_t left = file->length - frame.offset;

        frame.size = left < sizeof frame.bytes ? left : sizeof frame.bytes;
        if (pread(member.descriptor, frame.bytes, frame.size, (off_t)frame.offset) == frame.size)
            success = sink_write(sink, &frame, trace_frame_finish(&frame));
        else
            success = !complain(STATUS_RUN_FAILED, "cannot read all of %s.", file->path);
    }
    member_close(&member);
    return success;
}

static bool send_all(const char *spool, const struct sink *sink)
{
    struct sending sending = {.sink = sink};
    int result = visit(spool, announce_file, &sending);
    bool success = result == 0;

    if (result < 0)
        complain(STATUS_RUN_FAILED, "cannot list %s: %s.", spool, strerror(-result));
    array_each(file, &sending.files) {
        success = success && send_rest(file, sink);
        free(file->path);
    }
    array_free(&sending.files);
    return success;
}

// A command that never got going must not cost an earlier profile.
bool spool_deliver(const char *spool, struct sink *sink)
{
    if (!has_trace(spool, sink->is_taken) && (sink->is_taken || sink->is_new_file)) {
        if (sink->is_taken)
            complain(STATUS_SUCCESS, "no call was recorded, so %s is left as it was.", sink->name);
        sink_abandon(sink);
        return true;
    }
    if (!sink_begin(sink))
        return false;

    bool is_sent = send_all(spool, sink);

    return sink_close(sink) && is_sent;
}

static int remove_file(const struct text *path, void *unused)
{
    (void)unused;
    unlink(path->data);
    return 0;
}

void spool_remove(char *spool)
{
    visit(spool, remove_file, NULL);
    rmdir(spool);
    free(spool);
}
