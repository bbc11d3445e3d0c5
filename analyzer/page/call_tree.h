// What ran inside one slow call, for its flame graph in the page.
#ifndef CPROF_PAGE_CALL_TREE_H
#define CPROF_PAGE_CALL_TREE_H

#include "analyzer/page/scope.h"

// Writes the key "tree", which call_frames.js describes. It has the `most_rows` widest rows, and
// for each of those, one for the sum of its other children. `call` and `median_ns` are as for
// inside_build.
void page_write_call_tree(struct json *json, const struct page_call_source *source,
                          const struct slow_call *call, int64_t median_ns, size_t most_rows);

#endif
