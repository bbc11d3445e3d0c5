// Pairs the lines of an old build with those of a new one. The old source is not at hand, so lines
// are known only by their order, their distance from their function's start, and their figures.
#ifndef CPROF_DIFF_LINE_ALIGNMENT_H
#define CPROF_DIFF_LINE_ALIGNMENT_H

#include "analyzer/model/profile.h"

#include <math.h>

// Of a side. The work is the product of the two sides' counts.
enum { MOST_ALIGNED_LINES = 256 };

// They are means, and so may differ by rounding.
static inline bool figures_are_equal(double one, double other)
{
    return fabs(one - other) <= 1e-9 * fmax(fabs(one), fabs(other));
}

struct measured_line {
    struct source source;
    uint32_t site;  // any of those on the line
    int64_t offset; // in lines, from its function's first
    bool is_own;    // the user's, and not a library's
    double calls, value;
};

struct measured_lines {
    ARRAY(struct measured_line) list;
};

// One of them is NULL if the line was added or removed.
struct line_pair {
    const struct measured_line *old, *new;
};

struct line_pairs {
    ARRAY(struct line_pair) list;
};

// Sorts both lists, and drops the lightest lines of a very long one. The result points into them.
// An unchanged line is expected to have `scale` times its old figures.
struct line_pairs lines_align(struct measured_lines *old, struct measured_lines *new, double scale);

#endif
