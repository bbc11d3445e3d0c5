// What samples and probes found on each source line, over all paths and threads.
#ifndef CPROF_VIEWS_LINES_H
#define CPROF_VIEWS_LINES_H

#include "analyzer/views/figures.h"

struct hot_line {
    uint32_t function; // that ran the line, which may be in code inlined into it
    struct source source;
    int64_t self[MOST_METRICS];
};

struct hot_lines {
    ARRAY(struct hot_line) rows; // hits with no line are left out
};

// Greatest first; or by file and line, for SORT_NAME. The caller frees the array.
struct hot_lines hot_lines_of(const struct profile *profile, uint32_t metric, enum sort_key key);

#endif
