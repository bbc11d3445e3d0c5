#include "analyzer/read/decompress.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/names.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#define GZIP_MAGIC "\x1f\x8b"
#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"
#define DAMAGED "its compressed data is damaged"

enum { INPUT_SIZE = 1 << 16, LONGEST_MAGIC = 4, GZIP_ONLY = 16 };

// Takes some input, and returns how much output it made.
typedef size_t decoder(struct decompressor *self, void *bytes, size_t size);

struct decompressor {
    int descriptor;
    decoder *decode;
    z_stream gzip;
    ZSTD_DStream *zstd;
    bool is_midway; // in a compressed member
    bool has_ended;
    const char *fault;
    uint64_t read_size;
    size_t next, end; // in `input`
    unsigned char input[INPUT_SIZE];
};

static void take_input(struct decompressor *self)
{
    if (self->next == self->end)
        self->next = self->end = 0;

    ssize_t size = read(self->descriptor, self->input + self->end, INPUT_SIZE - self->end);

    if (size > 0) {
        self->end += size;
        self->read_size += size;
    } else if (size == 0) {
        self->has_ended = true;
    } else if (errno == EAGAIN) {
        poll(&(struct pollfd){.fd = self->descriptor, .events = POLLIN}, 1, -1);
    } else if (errno != EINTR) {
        self->fault = strerror(errno);
    }
}

static size_t decode_plain(struct decompressor *self, void *bytes, size_t size)
{
    size = size < self->end - self->next ? size : self->end - self->next;
    memcpy(bytes, self->input + self->next, size);
    self->next += size;
    return size;
}

static size_t decode_gzip(struct decompressor *self, void *bytes, size_t size)
{
    z_stream *gzip = &self->gzip;

    gzip->next_in = self->input + self->next;
    gzip->avail_in = self->end - self->next;
    gzip->next_out = bytes;
    gzip->avail_out = size;
    self->is_midway |= gzip->avail_in > 0;

    int result = inflate(gzip, Z_NO_FLUSH);

    self->next = self->end - gzip->avail_in;
    if (result == Z_STREAM_END) { // another member may follow
        self->is_midway = false;
        inflateReset(gzip);
    } else if (result != Z_OK && result != Z_BUF_ERROR) {
        self->fault = DAMAGED;
    }
    return size - gzip->avail_out;
}

static size_t decode_zstd(struct decompressor *self, void *bytes, size_t size)
{
    ZSTD_inBuffer input = {self->input, self->end, self->next};
    ZSTD_outBuffer output = {bytes, size, 0};

    if (!self->is_midway && self->next == self->end)
        return 0;

    size_t result = ZSTD_decompressStream(self->zstd, &output, &input);

    self->next = input.pos;
    self->is_midway = result != 0;
    if (ZSTD_isError(result))
        self->fault = DAMAGED;
    return output.pos;
}

struct decompressor *decompressor_create(int descriptor)
{
    struct decompressor *self = memory_allocate(1, sizeof *self);

    self->descriptor = descriptor;
    self->decode = decode_plain;
    while (self->end < LONGEST_MAGIC && !self->has_ended && !self->fault)
        take_input(self);
    // Zeros follow what has been read.
    if (starts_with((const char *)self->input, ZSTD_MAGIC)) {
        self->decode = decode_zstd;
        self->zstd = ZSTD_createDStream();
        self->fault = self->zstd ? NULL : strerror(ENOMEM);
    } else if (starts_with((const char *)self->input, GZIP_MAGIC)) {
        self->decode = decode_gzip;
        if (inflateInit2(&self->gzip, MAX_WBITS + GZIP_ONLY) != Z_OK)
            self->fault = strerror(ENOMEM);
    }
    return self;
}

void decompressor_destroy(struct decompressor *self)
{
    if (self->decode == decode_gzip)
        inflateEnd(&self->gzip);
    ZSTD_freeDStream(self->zstd);
    free(self);
}

size_t decompressor_read(struct decompressor *self, void *bytes, size_t size)
{
    size_t done = 0;

    while (done < size && !self->fault) {
        size_t made = self->decode(self, (char *)bytes + done, size - done);

        done += made;
        if (made > 0 || self->next < self->end || self->fault)
            continue;
        if (self->has_ended) {
            self->fault = self->is_midway ? "its compressed data is cut short" : NULL;
            break;
        }
        take_input(self);
    }
    return done;
}

bool decompressor_is_unpacking(const struct decompressor *self)
{
    return self->decode != decode_plain;
}

uint64_t decompressor_input_size(const struct decompressor *self)
{
    return self->read_size - (self->end - self->next);
}

const char *decompressor_fault(const struct decompressor *self)
{
    return self->fault;
}
