// The lines of the user's own code that lead to what libraries cost.
//
// A library's code is that in the system's headers, in its shared libraries and in the kernel.
#ifndef CPROF_VIEWS_OWN_LINES_H
#define CPROF_VIEWS_OWN_LINES_H

#include "analyzer/model/profile.h"

// A site, and the function of the paths that it is in. Both are NONE if there is no such line.
struct own_line {
    uint32_t function, site;
};

struct own_lines {
    const struct profile *profile;
    bool *is_own_site;         // by site: it has a line, which is not a library's
    bool *is_library_function; // by function
    uint32_t *own_calls; // by path: the innermost, itself or above it, whose site is own; or NONE
};

struct own_lines own_lines_of(const struct profile *profile);
void own_lines_free(struct own_lines *lines);

// For a site in the function of a path; either may be NONE. That is the site itself if it is own.
// Otherwise, in a library's function, it is the nearest own line on the way out through the
// callers.
struct own_line own_line_at(const struct own_lines *lines, uint32_t path, uint32_t site);

// Its `site`. But a pack without chains has only their ends, and the outer one may be the user's.
uint32_t site_of_hit(const struct own_lines *lines, const struct hit *hit);

// Gives `visit` each part of the metric's self values. `site` is in the function of `path`; it is
// NONE for what no hit placed. For calls, the path is the caller's.
typedef void placed_visitor(void *context, uint32_t path, uint32_t site, int64_t value);

void visit_placed_values(const struct own_lines *lines, uint32_t metric, placed_visitor *visit,
                         void *context);

// The own line that has the most of a function's self value, and how much that is.
struct lead {
    struct own_line line;
    int64_t value; // 0 if no line has any
};

// By function. For calls, it is the line that leads to the most calls of a library's function.
// The caller frees the result.
struct lead *leads_of(const struct own_lines *lines, uint32_t metric);

// Likewise for `count` groups of paths, each of one function; `groups` is by path. A library's
// function counts with its callees.
struct lead *leads_of_groups(const struct own_lines *lines, uint32_t metric, const uint32_t *groups,
                             size_t count);

#endif
