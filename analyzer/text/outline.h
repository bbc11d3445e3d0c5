// Writes a tree whose branches are found only as they are needed, so that its cost follows what
// is shown.
#ifndef CPROF_TEXT_OUTLINE_H
#define CPROF_TEXT_OUTLINE_H

#include "analyzer/text/leads.h"

struct branch {
    struct figures figures;          // `total` is its weight
    const struct function *function; // that the row names, or NULL
    const struct function *measured; // whose calls and values the figures are
    struct row_place place;          // if it has a note, in place of the function's source
    size_t first, end;               // for the tree's own use
};

struct branches {
    ARRAY(struct branch) rows;
};

struct outline {
    struct report *report;
    void *tree;

    // Appends the branches below `parent`, which is NULL for the roots. It may not be kept.
    void (*expand)(void *tree, const struct branch *parent, struct branches *children);

    int64_t whole; // what a branch must have a share of, to be shown
    bool has_self; // a column beside the total's
    const char *name_heading, *weight_heading;
    const char *count_heading; // if not NULL, the rows are not functions, and `calls` counts this
    const char *relation;      // of a branch to its parent: "callee"
    size_t usual_roots;        // without --limit
    size_t usual_depth;        // without --depth or --limit 0
};

void outline_write(const struct outline *outline);

#endif
