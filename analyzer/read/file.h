// Opens a trace file and judges its header.
#ifndef CPROF_READ_FILE_H
#define CPROF_READ_FILE_H

#include "analyzer/base/error.h"
#include "trace_outcome.h"
#include "trace_snapshot.h"

enum file_verdict {
    FILE_IS_TRACE,
    FILE_IS_FOREIGN,  // nothing shows that it was ever a trace
    FILE_IS_UNUSABLE, // it is a trace, or cannot be examined
};

struct trace_file {
    int descriptor;
    uint64_t size;
    struct trace_header header;
    struct trace_outcome outcome;   // zeros if it has none
    struct trace_snapshot snapshot; // zeros unless it is one, and whole
    bool live;                      // a process is writing it, or was while this snapshot was made
    bool has_sampler;               // see TRACE_SAMPLER_LOCK
    bool header_is_bad;             // its seal does not match
    int64_t opened_unix_ns;
};

// With any verdict but FILE_IS_TRACE, `error` says why and nothing is left open.
enum file_verdict trace_file_open(struct trace_file *file, const char *path, struct error *error);

// A descriptor for the file at `path`, if it is still that image's trace; or -1.
int trace_file_reopen(const char *path, uint64_t image_id);

void trace_file_close(struct trace_file *file);

static inline bool trace_file_is_snapshot(const struct trace_file *file)
{
    return file->snapshot.number != 0 || file->header.flags & TRACE_PROCESS_SNAPSHOT;
}

// Whether the file at `path` starts as a trace does, of whatever version.
bool file_has_trace_magic(const char *path);

// Whether it is being written, or its sampler has not finished it. A sampler may not have seen it
// yet when a short process ends. Last of all it gives back the spare room.
bool trace_file_may_be_changing(const struct trace_file *file);

int64_t ticks_to_ns(const struct trace_header *header, int64_t ticks);
int64_t ns_to_ticks(const struct trace_header *header, int64_t ns);

// The time of day at a reading of the trace's clock.
int64_t ticks_to_unix_ns(const struct trace_header *header, uint64_t ticks);

#endif
