// The segment that ends a snapshot. docs/trace-format.md says how to read the rest of one.
#ifndef CPROF_TRACE_SNAPSHOT_H
#define CPROF_TRACE_SNAPSHOT_H

#include <stdbool.h>

#include "trace_format.h"

// A snapshot's name is its trace's, then this, then its number.
#define TRACE_SNAPSHOT_SUFFIX ".snapshot-"

enum trace_snapshot_flag {
    TRACE_SNAPSHOT_OF_RUN = 1 << 0, // every process that was running has a copy
    TRACE_SNAPSHOT_ENDED = 1 << 1,  // this process was no longer running
};

// A snapshot's last 256 bytes.
struct trace_snapshot {
    struct trace_segment segment;
    uint64_t seal;   // of trace_payload_hash
    uint32_t number; // from 1; the same in the copies that were made together
    uint32_t flags;  // of enum trace_snapshot_flag
    uint32_t files;  // in the first process's copy: how many copies have this number
    uint32_t reserved;
    // When it was begun: by the time of day, by CLOCK_MONOTONIC, and by the TSC or the Arm counter.
    uint64_t unix_ns, monotonic_ns, counter;
    char name[192]; // ended and padded with NULs
};

_Static_assert(sizeof(struct trace_snapshot) == 256, "released layout");

static inline bool trace_snapshot_is_sound(const struct trace_snapshot *snapshot)
{
    return snapshot->segment.type == TRACE_SEGMENT_SNAPSHOT &&
           snapshot->segment.size == sizeof *snapshot &&
           snapshot->seal == trace_seal(trace_payload_hash(&snapshot->segment)) &&
           snapshot->name[sizeof snapshot->name - 1] == '\0';
}

// When it was begun, in the ticks of a trace of its run.
static inline uint64_t trace_snapshot_ticks(const struct trace_snapshot *snapshot,
                                            const struct trace_header *header)
{
    return header->clock == TRACE_CLOCK_MONOTONIC ? snapshot->monotonic_ns : snapshot->counter;
}

#endif
