// What held the heap's live blocks at exit, by allocation path, summed over threads and processes.
#ifndef CPROF_LOAD_HOLDERS_H
#define CPROF_LOAD_HOLDERS_H

#include "analyzer/model/profile.h"

// Either the blocks that one path allocated at one site, or else something that has a `name`.
// It comes after its parent. No path and site are twice on one chain.
struct holder {
    uint32_t parent, child, sibling; // or NONE
    uint32_t path, site;
    const char *name;
    uint32_t module; // of a variable, or NONE
    int64_t blocks, bytes;
    int64_t held_bytes; // its own, and those of all below it
};

// The state of holders_study. The first holder stands above the roots.
struct holders {
    ARRAY(struct holder) all;
    struct map index;
    size_t scanned, unscanned; // processes whose heap was recorded
};

#endif
