// The layout of a trace's block counts. docs/coverage.md gives each field's meaning.
#ifndef CPROF_TRACE_COVERAGE_H
#define CPROF_TRACE_COVERAGE_H

#include "trace_format.h"

enum { TRACE_BLOCK_ADDRESS_BITS = 48 };

struct trace_block {
    uint64_t place; // the module's id, above the return address of the block's hook
    uint64_t count;
};

// Followed by `count` blocks.
struct trace_coverage {
    struct trace_segment segment;
    uint32_t count;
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
