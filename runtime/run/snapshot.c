#include "runtime/run/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "runtime/os/clock.h"
#include "runtime/os/identity.h"
#include "runtime/os/system.h"
#include "runtime/run/retire.h"

static struct text path;

void snapshot_begin(struct trace_snapshot *snapshot, struct trace_control *counter,
                    const char *name)
{
    *snapshot = (struct trace_snapshot){
        .segment = {.type = TRACE_SEGMENT_SNAPSHOT, .size = sizeof *snapshot},
        .number = (uint32_t)__atomic_add_fetch(&counter->snapshots, 1, __ATOMIC_SEQ_CST),
        .unix_ns = clock_read_ns(CLOCK_REALTIME),
        .monotonic_ns = clock_read_ns(CLOCK_MONOTONIC),
        .counter = arch_counter(),
    };
    for (size_t i = 0; name != NULL && name[i] != '\0' && i < sizeof snapshot->name - 1; i++)
        snapshot->name[i] = name[i];
}

static void name_copy(struct text *name, const struct trace_snapshot *snapshot,
                      const struct member *member)
{
    text_set(name, member->path);
    text_add(name, TRACE_SNAPSHOT_SUFFIX);
    text_add_decimal(name, snapshot->number);
}

// A copy tells as much as its trace, so it gets the same readers.
static int create_copy(const struct member *member)
{
    static struct trace_header present;
    struct stat status = {0};
    int error = path.overflowed ? -ENAMETOOLONG : (int)SYSTEM(fstat, member->descriptor, &status);

    if (error != 0)
        return error;
    // The name may be left from a run whose trace was deleted.
    if (!trace_file_read_header(path.data, &present) || present.run_id != member->header.run_id)
        retire_file(&path);
    int descriptor = system_open(path.data, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW,
                                 (int)(status.st_mode & DEFFILEMODE) | TRACE_FILE_MODE);

    if (descriptor >= 0 && status.st_uid != SYSTEM(geteuid, 0))
        SYSTEM(fchown, descriptor, status.st_uid, status.st_gid);
    return descriptor;
}

static int copy_bytes(int from, int to, uint64_t offset, uint64_t end)
{
    static char bytes[65536];
    int error = 0;

    for (long size; offset < end && error == 0; offset += size) {
        size = SYSTEM(pread64, from, bytes,
                      end - offset < sizeof bytes ? end - offset : sizeof bytes, offset);
        error = size > 0 ? system_write_at(to, bytes, size, offset) : size < 0 ? (int)size : -EIO;
    }
    return error;
}

// A thread writes its name and its CPU time only at a hook, so those of one that is blocked, or in
// a long call, are stale in the copy.
static int update_threads(int copy, const struct trace_header *header, uint64_t end)
{
    static struct trace_thread thread;
    int error = 0;

    if (header->kernel_start_time == 0 ||
        identity_start_time(header->pid) != header->kernel_start_time)
        return 0;
    for (uint64_t offset = header->header_size; offset < end && error == 0;
         offset += thread.segment.size) {
        if (SYSTEM(pread64, copy, &thread, sizeof thread, offset) < (long)sizeof thread.segment ||
            thread.segment.size == 0)
            break;
        if (thread.segment.type != TRACE_SEGMENT_THREAD || thread.seal != 0)
            continue;
        identity_thread_name(header->pid, thread.tid, thread.name);
        trace_note_cpu_clock(header, &thread, identity_thread_cpu_ns(header->pid, thread.tid));
        error = system_write_at(copy, &thread, sizeof thread, offset);
    }
    return error;
}

// The header goes in last, so that half a copy is never taken for a trace.
static int fill_copy(int copy, const struct trace_snapshot *snapshot, const struct member *member)
{
    static struct trace_header header;
    static struct trace_snapshot last;

    // Or the samples from just before a snapshot would be in the span after it.
    if (!member_await_sampler(member, member->is_running ? snapshot->monotonic_ns : 0, &header))
        return -EIO;
    uint64_t end = header.length, now = trace_snapshot_ticks(snapshot, &header);

    last = *snapshot;
    last.flags |= member->is_running ? 0 : TRACE_SNAPSHOT_ENDED;
    last.segment.check = trace_segment_check(&last.segment, end);
    last.seal = trace_seal(trace_payload_hash(&last.segment));
    if (member->is_running && !(header.flags & TRACE_PROCESS_BUFFERED) && now > header.last_ticks)
        header.last_ticks = now;
    header.flags |= TRACE_PROCESS_SNAPSHOT;
    header.length += sizeof last;
    header.seal = trace_header_seal(&header);
    int error = copy_bytes(member->descriptor, copy, sizeof header, end);

    if (error == 0 && member->is_running)
        error = update_threads(copy, &header, end);
    if (error == 0)
        error = system_write_at(copy, &last, sizeof last, end);
    return error != 0 ? error : system_write_at(copy, &header, sizeof header, 0);
}

int snapshot_process(struct trace_snapshot *snapshot, const struct member *member)
{
    name_copy(&path, snapshot, member);
    int copy = create_copy(member);

    if (copy < 0)
        return copy;
    snapshot->files++;
    int error = fill_copy(copy, snapshot, member);

    SYSTEM(close, copy);
    if (error != 0)
        SYSTEM(unlinkat, AT_FDCWD, path.data, 0);
    return error;
}

// A process that had ended needs no copy: its trace shows that, and will not change.
static int copy_if_running(const struct member *member, int error, void *snapshot)
{
    if (error != 0) {
        text_set(&path, member->path);
        return error;
    }
    if (!member->is_running &&
        member->header.last_ticks < trace_snapshot_ticks(snapshot, &member->header))
        return 0;
    return snapshot_process(snapshot, member);
}

static int remove_copy(const struct member *member, int error, void *snapshot)
{
    static struct text name;
    struct trace_header header;

    name_copy(&name, snapshot, member);
    if (error == 0 && !name.overflowed && trace_file_read_header(name.data, &header) &&
        header.image_id == member->header.image_id)
        SYSTEM(unlinkat, AT_FDCWD, name.data, 0);
    return 0;
}

int snapshot_run(struct trace_snapshot *snapshot, const struct member *first)
{
    name_copy(&path, snapshot, first);
    snapshot->flags |= TRACE_SNAPSHOT_OF_RUN;
    int error = members_visit(first, copy_if_running, snapshot);

    if (error == 0)
        error = snapshot_process(snapshot, first);
    if (error != 0)
        members_visit(first, remove_copy, snapshot);
    return error;
}

const char *snapshot_path(void)
{
    return path.data;
}
