#include "analyzer/read/file.h"

#include "analyzer/base/amount.h"
#include "analyzer/read/cursor.h"
#include "analyzer/read/stream.h"
#include "trace_sampling.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SLOWEST_TICK_FEMTOSECONDS UINT64_C(1000000000000000) // one second

enum { LONGEST_WAIT_MS = 1000 };

static void look_at_locks(struct trace_file *file)
{
    struct flock own = {.l_type = F_RDLCK, .l_len = TRACE_SAMPLER_LOCK};
    struct flock samplers = {.l_type = F_RDLCK, .l_start = TRACE_SAMPLER_LOCK, .l_len = 1};

    file->live = fcntl(file->descriptor, F_OFD_GETLK, &own) == 0 && own.l_type != F_UNLCK;
    file->has_sampler =
        fcntl(file->descriptor, F_OFD_GETLK, &samplers) == 0 && trace_lock_is_samplers(&samplers);
}

static bool has_magic(const struct trace_file *file)
{
    size_t size = sizeof file->header.magic;

    return file->size > 0 &&
           memcmp(file->header.magic, TRACE_MAGIC, file->size < size ? file->size : size) == 0;
}

// Reads as much of the header as there is. Returns an errno, or 0.
static int read_header(struct trace_file *file)
{
    struct cursor cursor;
    struct stat status;

    cursor_open(&cursor, file->descriptor, sizeof file->header);
    if (!cursor_read(&cursor, &file->header, sizeof file->header))
        file->size = cursor.end;
    // A live file grows before its header says so: a size taken afterwards covers `length`.
    else if (fstat(file->descriptor, &status) == 0)
        file->size = status.st_size;
    cursor_close(&cursor);
    return cursor.error;
}

static bool check_header(const struct trace_file *file, const char *path, struct error *error)
{
    const struct trace_header *header = &file->header;

    if (file->size == 0)
        return error_set(error, "%s is empty. Was the disk full when the program started?", path);
    if (!has_magic(file))
        return error_set(error,
                         "%s is not a cprof trace. Name the file that the program wrote, by "
                         "default trace.bin.",
                         path);
    if (file->size >= offsetof(struct trace_header, header_size) && header->version > TRACE_VERSION)
        return error_set(error,
                         "%s is in trace format version %u, newer than the version %d that this "
                         "analyzer reads. Use a newer cprof-analyze.",
                         path, header->version, TRACE_VERSION);
    if (file->size < sizeof *header)
        return error_set(error, "%s was cut short inside its header, after %d bytes.", path,
                         (int)file->size);
    if (header->version == 0 || header->header_size < sizeof *header ||
        header->header_size % TRACE_ALIGNMENT != 0 || header->length < header->header_size ||
        header->femtoseconds_per_tick == 0 ||
        header->femtoseconds_per_tick > SLOWEST_TICK_FEMTOSECONDS)
        return error_set(error, "%s is damaged: its header makes no sense.", path);
    return true;
}

static void read_outcome(struct trace_file *file)
{
    struct trace_outcome *outcome = &file->outcome;

    if (pread(file->descriptor, outcome, sizeof *outcome, TRACE_OUTCOME_OFFSET) !=
            sizeof *outcome ||
        !trace_outcome_is_sound(outcome))
        *outcome = (struct trace_outcome){0};
    if (outcome->segment.size == 0)
        return;
    file->header.lost_children = outcome->lost;
    if (trace_size_means_batches(&file->header, file->size))
        file->header.flags |= TRACE_PROCESS_BUFFERED;
}

// One that has lost its last segment can still be read, but is in no span.
static void read_snapshot(struct trace_file *file)
{
    struct trace_snapshot *snapshot = &file->snapshot;
    uint64_t length = file->header.length;

    if (length < sizeof file->header + sizeof *snapshot || length > file->size ||
        pread(file->descriptor, snapshot, sizeof *snapshot, (off_t)(length - sizeof *snapshot)) !=
            sizeof *snapshot ||
        !trace_snapshot_is_sound(snapshot))
        *snapshot = (struct trace_snapshot){0};
    file->live = !(snapshot->flags & TRACE_SNAPSHOT_ENDED);
    if (!file->live) // it is as good as the trace itself
        file->header.flags &= ~TRACE_PROCESS_SNAPSHOT;
}

static enum file_verdict explain_failure(const char *path, int failure, struct error *error)
{
    if (failure != ENOENT) {
        error_set(error, "cannot read %s: %s", path, strerror(failure));
        return FILE_IS_UNUSABLE;
    }
    error_set(error,
              "%s: no such file. A program writes its trace when it runs under cprof run, or if it "
              "was compiled with -finstrument-functions and linked with -lcprof.",
              path);
    return FILE_IS_FOREIGN;
}

bool trace_file_may_be_changing(const struct trace_file *file)
{
    return file->live || file->has_sampler ||
           (file->header.flags & TRACE_PROCESS_SAMPLED_OUTSIDE && file->header.seal == 0 &&
            file->size > file->header.length);
}

static int64_t clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

// Where `cprof run` became the program, the sampler finishes a moment after that has ended.
static bool awaits_sampler(const struct trace_file *file, int64_t opened_ns)
{
    const struct trace_header *header = &file->header;
    int64_t sampled_until = amount_of_unsigned(header->sampled_until);
    int64_t silence = amount_min(
        amount_difference(clock_ns(CLOCK_MONOTONIC), sampled_until),
        amount_difference(clock_ns(CLOCK_REALTIME), ticks_to_unix_ns(header, header->last_ticks)));

    return !file->live && trace_file_may_be_changing(file) && sampled_until < opened_ns &&
           silence < LONGEST_WAIT_MS * INT64_C(1000000);
}

static enum file_verdict examine(struct trace_file *file, const char *path, struct error *error)
{
    int64_t opened_ns = clock_ns(CLOCK_MONOTONIC);

    // Asked first: a file that nobody writes now will not change while it is read.
    look_at_locks(file);
    file->opened_unix_ns = clock_ns(CLOCK_REALTIME);

    int failure = read_header(file);

    for (int ms = 0; !failure && ms < LONGEST_WAIT_MS && awaits_sampler(file, opened_ns); ms++) {
        usleep(1000);
        look_at_locks(file);
        failure = read_header(file);
    }
    if (failure)
        return explain_failure(path, failure, error);
    if (!check_header(file, path, error))
        return has_magic(file) ? FILE_IS_UNUSABLE : FILE_IS_FOREIGN;
    file->header_is_bad = !file->live && file->header.seal != 0 &&
                          file->header.seal != trace_header_seal(&file->header);
    read_outcome(file);
    if (file->header.flags & TRACE_PROCESS_SNAPSHOT)
        read_snapshot(file);
    return FILE_IS_TRACE;
}

enum file_verdict trace_file_open(struct trace_file *file, const char *path, struct error *error)
{
    struct stat status = {0};

    *file = (struct trace_file){0};
    if (!stream_open_file(path, &file->descriptor))
        file->descriptor = open_regular_file(path, &status);
    if (status.st_mode != 0 && !S_ISREG(status.st_mode)) {
        error_set(error, "%s is not a regular file or a pipe.", path);
        return FILE_IS_FOREIGN;
    }
    if (file->descriptor < 0)
        return explain_failure(path, errno, error);

    enum file_verdict verdict = examine(file, path, error);

    if (verdict != FILE_IS_TRACE)
        trace_file_close(file);
    return verdict;
}

int trace_file_reopen(const char *path, uint64_t image_id)
{
    struct trace_file file;
    struct error error = {0};
    bool is_open = trace_file_open(&file, path, &error) == FILE_IS_TRACE;

    error_free(&error);
    if (is_open && file.header.image_id != image_id)
        trace_file_close(&file);
    return is_open && file.header.image_id == image_id ? file.descriptor : -1;
}

void trace_file_close(struct trace_file *file)
{
    close(file->descriptor);
    file->descriptor = -1;
}

bool file_has_trace_magic(const char *path)
{
    struct trace_file file;
    struct error error = {0};

    if (trace_file_open(&file, path, &error) == FILE_IS_TRACE)
        trace_file_close(&file);
    error_free(&error);
    return has_magic(&file);
}

int64_t ticks_to_ns(const struct trace_header *header, int64_t ticks)
{
    return amount_round((double)ticks * ((double)header->femtoseconds_per_tick / 1e6));
}

int64_t ns_to_ticks(const struct trace_header *header, int64_t ns)
{
    return amount_round((double)ns * 1e6 / (double)header->femtoseconds_per_tick);
}

int64_t ticks_to_unix_ns(const struct trace_header *header, uint64_t ticks)
{
    return amount_sum(amount_of_unsigned(header->start_unix_ns),
                      ticks_to_ns(header, amount_between(header->start_ticks, ticks)));
}
