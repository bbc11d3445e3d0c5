#include "analyzer/encode/protobuf.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

enum wire_type { WIRE_VARINT = 0, WIRE_SIZED = 2 };

// zlib writes gzip's header when 16 is added to the window's bits.
enum { GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8, CHUNK_SIZE = 64 * 1024 };

void protobuf_varint(struct writer *out, uint64_t value)
{
    char bytes[10];
    size_t size = 0;

    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (char)(value | 0x80);
    bytes[size++] = (char)value;
    write_bytes(out, bytes, size);
}

void protobuf_integer(struct writer *out, int field, uint64_t value)
{
    protobuf_varint(out, field << 3 | WIRE_VARINT);
    protobuf_varint(out, value);
}

static void write_sized(struct writer *out, int field, const char *bytes, size_t size)
{
    protobuf_varint(out, field << 3 | WIRE_SIZED);
    protobuf_varint(out, size);
    write_bytes(out, bytes, size);
}

void protobuf_string(struct writer *out, int field, const char *string)
{
    write_sized(out, field, string, strlen(string));
}

void protobuf_nest(struct writer *out, int field, struct writer *content)
{
    write_sized(out, field, content->bytes.items, content->bytes.count);
    writer_cut(content, 0);
}

void write_gzip(struct writer *out, const char *bytes, size_t size)
{
    z_stream stream = {.next_in = (Bytef *)bytes};
    size_t rest = size;
    char chunk[CHUNK_SIZE];
    int status = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                              Z_DEFAULT_STRATEGY);

    while (status == Z_OK) {
        if (stream.avail_in == 0) { // it has only 32 bits
            stream.avail_in = rest < CHUNK_SIZE ? rest : CHUNK_SIZE;
            rest -= stream.avail_in;
        }
        stream.next_out = (Bytef *)chunk;
        stream.avail_out = sizeof chunk;
        status = deflate(&stream, rest == 0 ? Z_FINISH : Z_NO_FLUSH);
        write_bytes(out, chunk, sizeof chunk - stream.avail_out);
    }
    deflateEnd(&stream);
    if (status != Z_STREAM_END && !out->error)
        out->error = ENOMEM;
}
