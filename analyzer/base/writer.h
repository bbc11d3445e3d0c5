// Buffered output to a descriptor, or text built in memory. After a failed write, the rest is
// discarded, so callers check once, at the end.
#ifndef CPROF_BASE_WRITER_H
#define CPROF_BASE_WRITER_H

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"

#include <stdbool.h>
#include <stdint.h>

// A zeroed writer keeps its text in memory.
struct writer {
    ARRAY(char) bytes;
    bool has_descriptor;
    int descriptor;
    int error; // the errno of the first failure
};

struct writer writer_to(int descriptor);

void write_bytes(struct writer *writer, const char *bytes, size_t size);
void write_string(struct writer *writer, const char *string);
void write_character(struct writer *writer, char character);
void write_spaces(struct writer *writer, int count);
void write_integer(struct writer *writer, int64_t value);
void write_format(struct writer *writer, const char *format, ...) PRINTF_LIKE(2, 3);

// The text of a writer in memory, valid until it is next written to.
const char *writer_text(struct writer *writer);

// Forgets all but the first `size` bytes of a writer in memory.
void writer_cut(struct writer *writer, size_t size);

// Flushes and frees the buffer, and leaves the descriptor open. Returns `error`.
int writer_finish(struct writer *writer);

#endif
