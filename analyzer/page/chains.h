// The page's tables of the inlined calls that lie between a caller and its callee.
#ifndef CPROF_PAGE_CHAINS_H
#define CPROF_PAGE_CHAINS_H

#include "analyzer/page/scope.h"

// Writes the keys "chains", "inlinings" and "inlinedNames". The chains that hold the most of
// `source->metric` come first.
void page_write_chains(struct page *page, const struct page_call_source *source);

#endif
