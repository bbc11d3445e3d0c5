// The few encodings of protocol buffers that pprof's format needs, and the gzip around them.
#ifndef CPROF_ENCODE_PROTOBUF_H
#define CPROF_ENCODE_PROTOBUF_H

#include "analyzer/base/writer.h"

// An item of a packed field.
void protobuf_varint(struct writer *out, uint64_t value);

void protobuf_integer(struct writer *out, int field, uint64_t value);
void protobuf_string(struct writer *out, int field, const char *string);

// Moves what is in `content`, a writer in memory, into a field: a message, or packed integers.
void protobuf_nest(struct writer *out, int field, struct writer *content);

// As one gzip file.
void write_gzip(struct writer *out, const char *bytes, size_t size);

#endif
