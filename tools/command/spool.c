#include "tools/command/spool.h"

#include "runtime/store/claim.h"
#include "runtime/store/members.h"
#include "tools/command/command.h"
#include "trace_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct sending {
    const struct sink *sink;
    uint64_t files;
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
    int result = claim_visit_neighbours(inside, visitor, context);

    free(inside);
    return result;
}

// A forked child holds its parent's file until it has one of its own.
static int check_writer(const struct text *path, void *unused)
{
    int descriptor = claim_open_regular(path->data, O_RDONLY);
    bool is_written = descriptor >= 0 && claim_is_written(descriptor);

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

static bool send_member(const struct member *member, struct sending *sending)
{
    struct trace_frame frame = {.file = trace_hash_word(member->header.image_id, ++sending->files)};

    for (; frame.offset < member->header.length; frame.offset += frame.size, frame.sequence++) {
        uint64_t left = member->header.length - frame.offset;

        frame.size = left < sizeof frame.bytes ? left : sizeof frame.bytes;
        if (pread(member->descriptor, frame.bytes, frame.size, frame.offset) != frame.size)
            return !complain(STATUS_RUN_FAILED, "cannot read all of %s.", member->path);
        if (frame.offset == 0) // a process that is still running may have a greater length by now
            memcpy(frame.bytes, &member->header, sizeof member->header);
        if (!sink_write(sending->sink, &frame, trace_frame_finish(&frame)))
            return false;
    }
    return true;
}

static int send_file(const struct text *path, void *sending)
{
    struct member member;
    int error = member_open(&member, path->data, O_RDONLY);

    if (error == -ENODEV)
        return 0;
    if (error != 0)
        return complain(STATUS_RUN_FAILED, "cannot read %s: %s.", path->data, strerror(-error));

    bool is_sent = send_member(&member, sending);

    member_close(&member);
    return !is_sent;
}

bool spool_send(const char *spool, const struct sink *sink)
{
    int result = visit(spool, send_file, &(struct sending){.sink = sink});

    if (result < 0)
        complain(STATUS_RUN_FAILED, "cannot list %s: %s.", spool, strerror(-result));
    return result == 0;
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
