// Finds the record that a sample counts at, where the thread has a shadow stack.
//
// The open calls give the middle of its path. Below them are the frames without hooks that the
// sample fell in. Above them are those of their host, if code without hooks made the outermost
// call: the path then goes through a graft, as the calls' own records cannot tell one host from
// another. With no call open, the path is the whole stack. The rules of sampler.h apply.
#ifndef CPROF_MEASURE_SAMPLE_PATHS_H
#define CPROF_MEASURE_SAMPLE_PATHS_H

#include "runtime/code/site_cache.h"
#include "runtime/record/stack.h"

struct sample_paths {
    struct records *records;
    struct site_cache *sites;
    const struct stack *stack;
    struct registers present; // of a frame that is running now, inside all the open calls

    // One call at the root, and where the frames above it lead.
    struct host {
        const struct node *call;
        uint64_t number;
        uintptr_t sp;
        struct node *path; // NULL if only the system's libraries are there
    } host;
};

struct sample_path {
    struct node *node;  // NULL if the profiler itself was running
    bool is_below_call; // else it is a whole stack
    bool lacks_frames;  // which lie beyond the walker's copy
};

// `scratch` is overwritten. A path that lacks frames is marked as cut if `shows_cut`. Otherwise it
// has only what is sure: the open calls, and the frames that were found below them.
struct sample_path sample_paths_find(struct sample_paths *paths, struct walker *walker,
                                     struct backtrace *scratch, bool shows_cut);

// For a sample whose addresses may have changed their meaning. `sp` is 0 if it is not known.
struct node *sample_paths_find_call(struct sample_paths *paths, uintptr_t sp,
                                    struct backtrace *scratch);

#endif
