#include "analyzer/read/bomb_guard.h"

#include "analyzer/read/cursor.h"

#include <string.h>

enum {
    FREE_BYTES = 64 << 20,
    // A trace that was not closed ends in room to grow, which is less than it has used.
    SPARE_PER_SOUND_BYTE = 1,
    // A program's own output may be among the frames, and logs compress well.
    SKIPPED_PER_INPUT_BYTE = 256,
    // A pack is compressed already, but for its padding; and its size decides what it may cost.
    FREE_PACK_BYTES = 1 << 20,
    PACKED_PER_INPUT_BYTE = 32,
};

static void take_header(struct segment_walk *walk, bool may_grow)
{
    const struct trace_header *header = &walk->head.header;
    bool is_final = !may_grow || !(header->flags & TRACE_PROCESS_BUFFERED);

    walk->next = header->header_size > walk->size ? header->header_size : walk->size;
    walk->length = !is_final                     ? UINT64_MAX
                   : header->length > walk->next ? header->length
                                                 : walk->next;
}

// As the reader does, this goes on after damage, at the next place where a segment can start.
static void take_segment(struct segment_walk *walk)
{
    const struct trace_segment *segment = &walk->head.segment;

    walk->is_sound = segment_is_framed(segment, walk->next, walk->length);
    walk->next += walk->is_sound ? segment->size : TRACE_ALIGNMENT;
}

// Takes the start of a body or of a head. Returns how many bytes that was.
static size_t step(struct stream_sizes *sizes, struct segment_walk *walk, const char *bytes,
                   size_t size, bool may_grow)
{
    size_t whole_head = walk->length ? sizeof walk->head.segment : sizeof walk->head.header;
    bool is_in_body = walk->size < walk->next;
    uint64_t rest = is_in_body ? walk->next - walk->size : whole_head - walk->head_size;

    size = size < rest ? size : rest;
    walk->size += size;
    *(walk->is_sound ? &sizes->sound : &sizes->spare) += size;
    if (is_in_body)
        return size;
    memcpy((char *)&walk->head + walk->head_size, bytes, size);
    walk->head_size = (walk->head_size + size) % whole_head;
    if (walk->head_size == 0 && walk->length == 0)
        take_header(walk, may_grow);
    else if (walk->head_size == 0)
        take_segment(walk);
    return size;
}

void stream_sizes_add(struct stream_sizes *sizes, struct segment_walk *walk, const char *bytes,
                      size_t size, uint64_t offset, bool may_grow)
{
    for (uint64_t done = walk->size - offset; done < size;)
        done += step(sizes, walk, bytes + done, size - done, may_grow);
}

bool stream_is_bomb(const struct stream_sizes *sizes, uint64_t input_size)
{
    return sizes->spare > FREE_BYTES + SPARE_PER_SOUND_BYTE * sizes->sound ||
           sizes->skipped > FREE_BYTES + SKIPPED_PER_INPUT_BYTE * input_size ||
           sizes->packed > FREE_PACK_BYTES + PACKED_PER_INPUT_BYTE * input_size;
}
