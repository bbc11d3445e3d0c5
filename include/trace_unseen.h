// The layout of TRACE_SEGMENT_UNSEEN: one sign that a probe's figures lack something.
//
// The terms of trace_format.h apply.
#ifndef CPROF_TRACE_UNSEEN_H
#define CPROF_TRACE_UNSEEN_H

#include "trace_format.h"

// In the header's `probes`: `cprof run` asked for these wrappers, whether or not they were loaded.
enum { TRACE_WANTS_HEAP = 1 << 16, TRACE_WANTS_LOCKS = 1 << 17 };

// Of mapped memory: more than a huge page, which one byte can make resident.
enum { TRACE_LEAST_UNSEEN_BYTES = 4 << 20 };

// Of several TRACE_UNSEEN_RESIDENT and TRACE_UNSEEN_MAPPED, the largest counts.
// TRACE_UNSEEN_EXPLAINED is about the largest of those so far.
enum trace_unseen_cause {
    TRACE_UNSEEN_RIVAL = 1,       // `module` defines `text`, and is searched before the wrappers
    TRACE_UNSEEN_BINDING = 2,     // its calls of `text` are bound to another than the wrapper
    TRACE_UNSEEN_UNWRAPPED = 3,   // it calls `text`, an allocator's function that has no wrapper
    TRACE_UNSEEN_COPY = 4,        // it has a `text` of its own
    TRACE_UNSEEN_NAMESPACE = 5,   // it was loaded by dlmopen
    TRACE_UNSEEN_RESIDENT = 6,    // `bytes` were resident in memory that the program mapped itself
    TRACE_UNSEEN_ALLOCATIONS = 7, // a block was freed that was never seen allocated
    TRACE_UNSEEN_FREES = 8,       // a block was allocated where one was never seen freed
    TRACE_UNSEEN_LEAKS = 9,       // the allocator in `module` may hide lost blocks
    TRACE_UNSEEN_NO_SCAN = 10,    // `text` is why lost blocks were not looked for
    TRACE_UNSEEN_MAPPED = 11,     // it mapped `bytes`; its seccomp filter hides what is resident
    TRACE_UNSEEN_INHERITED = 12,  // a child's block hangs on its parent's, which was not checked
    TRACE_UNSEEN_POOLS = 13,      // `bytes` in pools' blocks were live at exit, and not scanned for
    TRACE_UNSEEN_EXPLAINED = 14,  // `bytes` of those that were resident or mapped are a pool's
};

struct trace_unseen {
    struct trace_segment segment;
    uint64_t seal;   // of trace_payload_hash
    uint16_t cause;  // an enum trace_unseen_cause
    uint16_t module; // or 0
    uint32_t probe;  // whose figures it is about: TRACE_PROBE_HEAP or TRACE_PROBE_LOCKS
    uint64_t bytes;
    char text[88]; // ended by a NUL
};

_Static_assert(sizeof(struct trace_unseen) == 128, "released layout");

#endif
