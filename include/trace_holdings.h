// The layout of TRACE_SEGMENT_HOLDINGS: what held the live blocks at exit, as a forest.
//
// The scan for lost blocks writes it. The terms of trace_format.h apply.
#ifndef CPROF_TRACE_HOLDINGS_H
#define CPROF_TRACE_HOLDINGS_H

#include "trace_format.h"

enum trace_holding_kind {
    TRACE_HOLDING_BLOCKS = 1,
    TRACE_HOLDING_OMITTED = 2,  // stands for a chain of holders that was shortened
    TRACE_HOLDING_GLOBALS = 3,  // this and the rest are roots
    TRACE_HOLDING_STACKS = 4,   // and registers
    TRACE_HOLDING_MAPPINGS = 5, // other memory
    TRACE_HOLDING_LOST = 6,
    TRACE_HOLDING_INHERITED = 7, // blocks of the parent process, which were not followed further
};

// Holdings count from 1, through all the segments.
struct trace_holding {
    uint32_t holder; // an earlier one, or 0 for a root
    uint16_t kind;   // an enum trace_holding_kind
    uint16_t module; // of globals
    union {
        struct {
            uint32_t thread, record; // whose heap row they belong to
            uint64_t count, bytes;
        } blocks;
        struct {
            uint64_t first, last; // the addresses of the first and last pointer in `module`
        } globals;
    };
};

// Followed by `count` holdings.
struct trace_holdings {
    struct trace_segment segment;
    uint64_t seal;  // of trace_payload_hash
    uint32_t count; // in this segment
    uint32_t total; // in all the segments
};

_Static_assert(sizeof(struct trace_holding) == 32, "released layout");
_Static_assert(sizeof(struct trace_holdings) == 32, "released layout");

#endif
