// What the page says of a comparison by each metric. browser/changes.js describes the data.
#ifndef CPROF_PAGE_CHANGES_H
#define CPROF_PAGE_CHANGES_H

#include "analyzer/diff/comparison.h"
#include "analyzer/page/page.h"

// It must not move once started.
struct page_changes {
    struct page *page;
    const struct export_options *options;
    const uint32_t *functions;         // by function of the page: its index in the comparison
    const uint32_t *page_indices;      // the other way
    ARRAY(struct compared_link) links; // of each caller and callee, on either side
    struct map link_index;
    uint32_t count; // of the metrics so far
    struct page_rows changes, verdicts, changed_sites;
};

// These open the key "comparisons", add an item for each of the page's metrics in turn, and close
// it. The last writes the keys "changes", "verdicts" and "changedSites" too.
void page_changes_start(struct page_changes *changes, const struct comparison *comparison);
void page_changes_add(struct page_changes *changes, const struct comparison *comparison);
void page_changes_finish(struct page_changes *changes);

#endif
