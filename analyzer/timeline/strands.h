// Gathers what ran inside certain calls, from the chunks of any number of threads.
//
// A call is known by its function and by its `start`, which a suspension does not change. But each
// stack has a clock of its own, so the calls of several fibers may share both. A strand is
// therefore only as much of a call as one thread shows with no break in that clock. Times are
// ticks.
#ifndef CPROF_TIMELINE_STRANDS_H
#define CPROF_TIMELINE_STRANDS_H

#include "analyzer/timeline/pass.h"

// The calls of one function that have one `start`.
struct target {
    int64_t start;
    bool wants_parts, wants_slices;
};

// What a strand spent on one path.
struct piece {
    uint32_t path; // or NONE
    uint32_t next; // of the same strand, or NONE
    int64_t calls, self;
    struct waited waited;
};

// Where a strand began or was continued.
struct slice {
    uint64_t ticks;
    uint32_t next; // of the same strand, or NONE
};

struct strand {
    uint32_t target;
    const struct track *track;
    enum trace_opening opening;
    enum call_end how;
    int64_t from_clock, to_clock;
    uint64_t first_ticks, last_ticks;
    struct waited waited;
    uint32_t first_piece, first_slice; // or NONE
};

// For one recording. Zeroed, but for the first two.
struct strand_finder {
    const struct timeline *timeline;
    struct recording *recording;

    ARRAY(struct target) targets;
    struct map target_index; // by function and start
    bool *is_sought;         // by function

    ARRAY(struct strand) strands;
    ARRAY(struct piece) pieces;
    ARRAY(struct slice) slices;
    struct map piece_index; // by strand and path
};

// Finds it, or adds it.
uint32_t finder_target(struct strand_finder *finder, uint32_t function, int64_t start);

// Adds the targets' strands that these chunks hold. No chunk may be searched twice.
void finder_search(struct strand_finder *finder, const struct track *track,
                   struct chunk_range range);

// Keeps the targets.
void finder_forget_strands(struct strand_finder *finder);

void finder_free(struct strand_finder *finder);

#endif
