// The blocks that a pool, an arena or a collector reports through cprof.h.
//
// A chunk is a block of malloc's in which such blocks lie. They are carved out of it: while one
// lives, its bytes are its own row's and not the chunk's, so the heap's size is what it would be
// without the reports. Any thread or signal handler may call, and nothing happens without `--heap`.
#ifndef CPROF_HEAP_POOLS_H
#define CPROF_HEAP_POOLS_H

#include "runtime/heap/blocks.h"
#include "runtime/hot/caller.h"

void pools_allocate(uintptr_t address, size_t size, const struct caller *caller);
void pools_free(uintptr_t address);
void pools_move(uintptr_t from, uintptr_t to);

// Frees the blocks that start in the range.
void pools_free_range(uintptr_t start, size_t size);

// The same, and the range may come back as other memory.
void pools_forget_range(uintptr_t start, size_t size);

// For a block with SLOT_POOLED that has been taken from the heap's table: frees the blocks in it,
// and returns how many of its bytes its row then holds.
uint64_t pools_empty_chunk(uintptr_t address, struct block_entry chunk);

// The process has a new trace.
void pools_start(void);

// Of the blocks that it counts.
uint64_t pools_live_bytes(void);

#endif
