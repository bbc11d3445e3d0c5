// The page's watched functions: the spread of their durations, and their slowest calls.
#ifndef CPROF_PAGE_WATCHES_H
#define CPROF_PAGE_WATCHES_H

#include "analyzer/page/scope.h"

// Writes the keys "watches" and "watchesLeftOut", which watches.js describes. Their size is
// bounded, however much was watched.
void page_write_watches(struct page *page, const struct page_call_source *source);

#endif
