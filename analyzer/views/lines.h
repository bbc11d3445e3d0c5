// What samples and probes found on each source line, over all paths and threads.
#ifndef CPROF_VIEWS_LINES_H
#define CPROF_VIEWS_LINES_H

#include "analyzer/model/profile.h"

struct hot_line {
    uint32_t function; // that ran the line, which may be in code inlined into it
    struct source source;
    int64_t self[MOST_METRICS];
};

struct hot_lines {
    ARRAY(struct hot_line) rows; // greatest first; hits with no line are left out
};

void hot_lines_build(struct hot_lines *table, const struct profile *profile, uint32_t metric);
void hot_lines_sort_by_place(struct hot_lines *table);
void hot_lines_free(struct hot_lines *table);

#endif
