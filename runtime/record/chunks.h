// The segments that hold timelines. A ring uses the oldest again once it has reached its size.
//
// Any thread may call, with signals blocked.
#ifndef CPROF_RECORD_CHUNKS_H
#define CPROF_RECORD_CHUNKS_H

#include "trace_timeline.h"

enum { SMALLEST_CHUNK = 512 };

void chunks_start_process(void);

// An empty chunk that is ready to be written without page faults, or NULL.
struct trace_chunk *chunks_take(uint32_t thread, uint32_t number);

// Its thread has finished with it.
void chunks_give_back(struct trace_chunk *chunk);

// Some of a thread's chunks, by their numbers. All zeros is none.
struct chunk_span {
    uint32_t thread, first, last;
};

// A ring keeps the chunks of a slow call beside its own, up to as many again. Past that, those of
// the fastest such call are used again. The second function takes what the first returned.
struct chunk_span chunks_keep(struct chunk_span span, int64_t duration);
void chunks_let_go(struct chunk_span span);

#endif
