// One thread's part of a profile, as a profile like the one that `--thread` gives. A slice costs
// only what its thread has, so taking every thread in turn costs about one pass over the whole.
#ifndef CPROF_TRANSFORM_THREAD_SLICE_H
#define CPROF_TRANSFORM_THREAD_SLICE_H

#include "analyzer/base/graph.h"
#include "analyzer/model/profile.h"

struct thread_slice {
    // Has the thread's functions, sites, paths, tallies, edges and hits. It borrows all else from
    // the whole, so it is not to be changed or freed.
    struct profile profile;
    uint32_t thread;           // in the whole
    ARRAY(uint32_t) functions; // by function of the slice: its index in the whole

    const struct profile *whole;
    ARRAY(uint32_t) sites, paths; // likewise
    uint32_t *sliced_functions, *sliced_sites,
        *sliced_paths;         // the other way; NONE for what the slice lacks
    uint32_t *sites_by_line;   // of the whole
    struct graph held_threads; // from a thread to the others whose figures it has
    struct {
        size_t tally, edge, hit;
    } next; // the first rows of the threads to come
};

// Before the first thread. `whole` must outlive it.
struct thread_slice thread_slice_start(const struct profile *whole);

// Moves to the next thread that has tallies. False if there is none.
bool thread_slice_next(struct thread_slice *slice);

void thread_slice_free(struct thread_slice *slice);

#endif
