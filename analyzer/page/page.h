// The HTML page, while its data is written. data.js describes that data; page.html is the rest.
//
// A caller begins the page, writes the functions, threads, metrics and tables, and ends it. The
// sites that it asks for on the way, and the source text around them, are written at the end.
//
// The page's files are in browser/, and are embedded without Node.js; export/search.js is shared
// with the SVG. The scripts are ES modules, which page.c joins in the order of assets.h, so the
// names at their top levels must all differ. The figures of functions and calls are computed in C,
// by the views that the text and the JSON use. The scripts only add them up, for a graph's frames,
// a source line or a merged template.
//
// After `npm ci`, check a change with `npx eslint .`, `npx tsc` and `scripts/test tests/reports`.
// Each browser test runs in Chromium and Firefox, with no network: tests/support/browsers.py says
// how to add one, and CHROMIUM and FIREFOX may name the browsers. Firefox's driver cannot send a
// double click or change the theme: use `doubleClick` of page_reading.mjs, and `#theme=dark`.
#ifndef CPROF_PAGE_PAGE_H
#define CPROF_PAGE_PAGE_H

#include "analyzer/export/compact_labels.h"
#include "analyzer/export/format.h"
#include "analyzer/export/headline.h"
#include "analyzer/page/cells.h"
#include "analyzer/page/sources.h"

struct page {
    struct json json; // in the data's outermost object
    struct writer data;
    struct page_sources sources;
    struct compact_labels labels;
    const char *title;
};

// The headline must outlive the page. `profile` is the one whose source is shown.
void page_begin(struct page *page, const struct headline *headline, const struct profile *profile);
void page_end(struct page *page, struct writer *out, const struct export_options *options);

// Writes the keys "facts" and "warnings", as page_begin does.
void page_write_findings(struct json *json, const struct headline *headline);

// Items of the arrays of the same names. A function's object is left open for more keys.
void page_metric(struct json *json, const struct profile *profile, uint32_t metric);
void page_open_function(struct page *page, const struct function *function, const char *module,
                        struct source source);

#endif
