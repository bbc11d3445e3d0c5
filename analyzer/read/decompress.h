// Reads a descriptor from start to end, undoing gzip or zstd if its first bytes say so.
#ifndef CPROF_READ_DECOMPRESS_H
#define CPROF_READ_DECOMPRESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct decompressor;

// The descriptor stays the caller's.
struct decompressor *decompressor_create(int descriptor);
void decompressor_destroy(struct decompressor *self);

// Gives less than `size` only at the end, or after a fault.
size_t decompressor_read(struct decompressor *self, void *bytes, size_t size);

bool decompressor_is_unpacking(const struct decompressor *self);

// How much of the descriptor it has used.
uint64_t decompressor_input_size(const struct decompressor *self);

// Why reading ended early, to follow a colon; or NULL.
const char *decompressor_fault(const struct decompressor *self);

#endif
