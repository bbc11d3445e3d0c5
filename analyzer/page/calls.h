// The page's figures: each function's, each call site's and each measured line's. They come from
// the views that the text and the JSON use, so that the script has only to look them up.
#ifndef CPROF_PAGE_CALLS_H
#define CPROF_PAGE_CALLS_H

#include "analyzer/page/scope.h"

// Writes the keys "figures", "calls", "leads", "outerLines", "lines", "timed" and "extremes".
void page_write_calls(struct page *page, const struct page_call_source *sources, size_t count);

#endif
