// The page's tables of calls and of measured lines: a profile's edges and hits, added up by thread,
// function and line.
#ifndef CPROF_PAGE_CALLS_H
#define CPROF_PAGE_CALLS_H

#include "analyzer/page/page.h"

// How a profile's edges become the page's.
struct page_call_source {
    const struct profile *profile;
    const uint32_t *functions; // by function of the profile: its index in the page, or NONE
    size_t runs;               // that counts and sums are divided by
    // A side of a comparison, which stands for all its threads; or NONE. A comparison's paths have
    // no sites, so the sum of a side's calls is their value in `metric`, whatever that is.
    uint32_t side;
    uint32_t metric;
    bool has_sites;
};

// Writes the keys "calls", "lines", "timed" and "extremes".
void page_write_calls(struct page *page, const struct page_call_source *sources, size_t count);

#endif
