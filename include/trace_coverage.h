// The layout of a trace's block counts. The terms of trace_format.h apply.
#ifndef CPROF_TRACE_COVERAGE_H
#define CPROF_TRACE_COVERAGE_H

#include "trace_format.h"

enum { TRACE_BLOCK_ADDRESS_BITS = 48 };

// Blocks with the same place are added up.
struct trace_block {
    // Bits 48 to 63 are the module's id, or 0. Below them is the ELF address that the block's hook
    // returns to.
    uint64_t place;
    uint64_t count; // how often the block was entered
};

// Followed by `count` blocks. It belongs to no thread: one that has ended leaves its segments to a
// later one.
struct trace_coverage {
    struct trace_segment segment;
    uint32_t count; // the blocks that are whole so far
    uint32_t reserved[3];
};

_Static_assert(sizeof(struct trace_block) == 16, "released layout");
_Static_assert(sizeof(struct trace_coverage) == 32, "released layout");

static inline uint16_t trace_block_module(uint64_t place)
{
    return (uint16_t)(place >> TRACE_BLOCK_ADDRESS_BITS);
}

static inline uint64_t trace_block_address(uint64_t place)
{
    return place & ((UINT64_C(1) << TRACE_BLOCK_ADDRESS_BITS) - 1);
}

static inline uint64_t trace_block_place(uint16_t module, uint64_t address)
{
    return (uint64_t)module << TRACE_BLOCK_ADDRESS_BITS | trace_block_address(address);
}

#endif
