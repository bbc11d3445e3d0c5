// What was measured on each source line, over all paths and threads.
#ifndef CPROF_VIEWS_LINES_H
#define CPROF_VIEWS_LINES_H

#include "analyzer/views/figures.h"
#include "analyzer/views/own_lines.h"

struct hot_line {
    uint32_t function; // that ran the line, which may be in code inlined into it
    struct source source;
    int64_t self[MOST_METRICS];
    int64_t in_libraries; // the part of its value that was measured in libraries' functions
    struct {
        uint32_t function; // in which it was measured
        int64_t value;
    } greatest_part;
};

struct hot_lines {
    ARRAY(struct hot_line) rows; // greatest first; or by file and line, for SORT_NAME
    int64_t unplaced;            // the value that is on no line
};

// The lines of the hits, in every metric. The caller frees the array.
struct hot_lines hot_lines_of(const struct profile *profile, uint32_t metric, enum sort_key key);

struct line_request {
    uint32_t metric;
    enum sort_key key;
    const bool *chosen;       // by function: those whose values, or whose lines, are wanted
    bool keeps_library_lines; // else a library's value is on the own line that led to it
};

// The lines of one metric. For calls, they are those that make the calls.
struct hot_lines own_hot_lines_of(const struct own_lines *lines, struct line_request request);

#endif
