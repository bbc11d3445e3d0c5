// The segment that ends a snapshot. docs/control-formats.md gives the meaning.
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

struct trace_snapshot {
    struct trace_segment segment;
    uint64_t seal;
    uint32_t number;
    uint32_t flags;
    uint32_t files; // in the first process's copy, how many there are in all
    uint32_t reserved;
    uint64_t unix_ns, monotonic_ns, counter; // when it was begun, by each clock
    char name[192];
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
