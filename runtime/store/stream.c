#include "runtime/store/stream.h"

#include <errno.h>
#include <string.h>

#include "runtime/os/memory.h"
#include "runtime/os/system.h"
#include "runtime/run/output_pipe.h"
#include "runtime/store/extents.h"
#include "runtime/store/file.h"
#include "runtime/store/first_page.h"
#include "trace_stream.h"

enum { FEWEST_HASHES = 512 };

// Blocks are the frame-sized pieces of what follows the first page's own part.
static struct stream {
    uint32_t sequence;
    size_t next_block;
    uint64_t *hashes; // of each block as it was last sent, or 0
    size_t hash_count;
    bool has_failed;
} stream;

static struct trace_frame frame;

void stream_start(void)
{
    stream = (struct stream){0};
}

// Without room for their hashes, blocks are sent every time.
static void make_room_for_hashes(size_t blocks)
{
    if (blocks <= stream.hash_count)
        return;
    size_t count = 2 * blocks + FEWEST_HASHES;
    uint64_t *hashes = memory_map(count * sizeof *hashes);

    if (hashes == NULL)
        return;
    if (stream.hashes != NULL) {
        memcpy(hashes, stream.hashes, stream.hash_count * sizeof *hashes);
        SYSTEM(munmap, stream.hashes, stream.hash_count * sizeof *hashes);
    }
    stream.hashes = hashes;
    stream.hash_count = count;
}

static int send_frame(uint64_t offset, size_t size, bool waits)
{
    frame.file = store_first_page.header.image_id;
    frame.offset = offset;
    frame.sequence = stream.sequence;
    frame.size = (uint32_t)size;
    int error = output_pipe_write(&frame, trace_frame_finish(&frame), waits);

    stream.sequence += error == 0;
    return error;
}

// The first frame only announces the process, and must not say that its trace is whole.
static int send_header(bool waits)
{
    struct trace_header *header = memcpy(frame.bytes, &store_first_page, FIRST_PAGE_USED);

    if (stream.sequence == 0) {
        header->length = FIRST_PAGE_USED;
        header->flags &= ~TRACE_PROCESS_EXITED;
        header->seal = 0;
        ((struct trace_outcome *)(frame.bytes + TRACE_OUTCOME_OFFSET))->ending = 0;
    }
    return send_frame(0, FIRST_PAGE_USED, waits);
}

static int send_if_changed(size_t block, bool waits)
{
    uint64_t offset = FIRST_PAGE_USED + block * TRACE_FRAME_CAPACITY;
    uint64_t left = store_first_page.header.length - offset;
    size_t size = left < TRACE_FRAME_CAPACITY ? left : TRACE_FRAME_CAPACITY;

    extents_copy(frame.bytes, offset, size);
    uint64_t hash = trace_seal(trace_hash(TRACE_HASH_SEED, frame.bytes, size));

    if (block < stream.hash_count && stream.hashes[block] == hash)
        return 0;
    int error = send_frame(offset, size, waits);

    if (error == 0 && block < stream.hash_count)
        stream.hashes[block] = hash;
    return error;
}

static int send_all(bool waits)
{
    size_t blocks = (store_first_page.header.length - FIRST_PAGE_USED + TRACE_FRAME_CAPACITY - 1) /
                    TRACE_FRAME_CAPACITY;
    int error = stream.sequence == 0 ? send_header(waits) : 0;

    if (blocks == 0)
        return error;
    make_room_for_hashes(blocks);
    while (error == 0 && stream.next_block < blocks) {
        error = send_if_changed(stream.next_block, waits);
        stream.next_block += error == 0;
    }
    if (error == 0 && (error = send_header(waits)) == 0)
        stream.next_block = 0;
    return error;
}

int stream_send(bool is_last, bool waits)
{
    if (stream.has_failed)
        return 0;
    if (is_last)
        stream.next_block = 0;
    int error = output_pipe_find(file_path());

    if (error == 0)
        error = send_all(waits);
    stream.has_failed = error != 0 && error != -EAGAIN;
    return error;
}
