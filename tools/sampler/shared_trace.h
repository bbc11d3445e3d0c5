// Another process's live trace, which the sampler reads and appends to.
//
// The process can write anything there, so no size or offset from it is used unchecked.
#ifndef CPROF_SAMPLER_SHARED_TRACE_H
#define CPROF_SAMPLER_SHARED_TRACE_H

#include "runtime/run/members.h"
#include "tools/sampler/perf_records.h"
#include "trace_sampling.h"

struct shared_trace {
    struct member member; // as it was when it was opened
    struct trace_invitation invitation;
    char *bytes; // they move when the file grows
    uint64_t mapped;
    uint64_t length; // up to which the bytes can be used
    bool is_alone;   // its process has ended
    bool is_lost;
    int append_error; // why the latest append could not write, or 0
};

// False unless `mapping` invites this sampler, and for the first time.
bool shared_trace_open(struct shared_trace *trace, uint32_t pid,
                       const struct perf_mapping *mapping);

// One that the `cprof` command has made for a process with no runtime.
bool shared_trace_take(struct shared_trace *trace, const char *path);

// See TRACE_SAMPLER_LOCK.
void shared_trace_lock(const struct shared_trace *trace, bool is_held);

// Catches up with the file's length. False once the trace has been overwritten, or its process has
// gone over to batches: nothing more may be written then.
bool shared_trace_refresh(struct shared_trace *trace);

static inline struct trace_header *shared_header(const struct shared_trace *trace)
{
    return (struct trace_header *)trace->bytes;
}

static inline struct trace_control *shared_control(const struct shared_trace *trace)
{
    return (struct trace_control *)(shared_header(trace) + 1);
}

static inline struct trace_outcome *shared_outcome(const struct shared_trace *trace)
{
    return (struct trace_outcome *)(trace->bytes + TRACE_OUTCOME_OFFSET);
}

// Copies the head of the segment at `*offset`, which starts at 0, and moves past it. Returns the
// segment's offset, or 0 at the end. A segment has at least TRACE_ALIGNMENT bytes.
uint64_t shared_trace_next(const struct shared_trace *trace, uint64_t *offset,
                           struct trace_segment *head);

// Zeroed but for its head. The caller frees it.
void *new_segment(enum trace_segment_type type, size_t size, uint32_t thread);

// Updates what has been appended. By words, as a reader may be looking.
void shared_trace_store(const struct shared_trace *trace, uint64_t offset, const void *bytes,
                        size_t size);

// Appends a segment of the size that `contents` gives, which has all those bytes. Returns its
// offset; or 0 if the process is appending just now, or the disk is full.
uint64_t shared_trace_append(struct shared_trace *trace, struct trace_segment *contents);

// For a process that is gone or has no runtime, and was last known to be alive at `time`.
void shared_trace_note_end(struct shared_trace *trace, uint64_t time);

// Once all is appended.
void shared_trace_seal(struct shared_trace *trace);

void shared_trace_close(struct shared_trace *trace);

#endif
