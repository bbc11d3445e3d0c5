// The page's figures for source lines, beyond those of the calls that are written there.
#ifndef CPROF_PAGE_LINES_H
#define CPROF_PAGE_LINES_H

#include "analyzer/page/scope.h"

// The tables "leads" and "outerLines", while scopes add their rows.
struct line_tables {
    struct page *page;
    struct metric_list metrics;
    struct page_rows leads, outer_lines;
};

void line_tables_start(struct line_tables *tables, struct page *page, struct metric_list metrics);
void line_tables_add(struct line_tables *tables, const struct scope *scope);

// Writes both, and also "lines", which has what samples and probes found in each thread.
void line_tables_finish(struct line_tables *tables, const struct page_call_source *sources,
                        size_t count);

#endif
