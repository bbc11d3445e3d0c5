// The page's figures: each function's, each call site's and each measured line's. They come from
// the views that the text and the JSON use, so that the script has only to look them up.
#ifndef CPROF_PAGE_CALLS_H
#define CPROF_PAGE_CALLS_H

#include "analyzer/page/page.h"

// How a profile's figures become the page's.
struct page_call_source {
    const struct profile *profile;
    const uint32_t *functions; // by function of the profile: its index in the page, or NONE
    size_t runs;               // that counts and sums are divided by
    // A side of a comparison, which stands for all its threads and has only `metrics`. With NONE,
    // the page gets every metric, for all threads together and for each alone.
    uint32_t side;
    const struct metric_list *metrics;
    uint32_t metric; // that is shown first
    bool has_sites;
};

// Writes the keys "figures", "calls", "leads", "lines", "timed" and "extremes".
void page_write_calls(struct page *page, const struct page_call_source *sources, size_t count);

#endif
