// Narrows a profile to what was asked for. The result is a profile like any other, so every view
// and format has the same filters.
#ifndef CPROF_TRANSFORM_FILTER_H
#define CPROF_TRANSFORM_FILTER_H

#include "analyzer/model/pattern.h"
#include "analyzer/transform/reduce.h"

enum filter_kind {
    FILTER_THREAD,  // keeps threads, by name or tid
    FILTER_PROCESS, // keeps processes, by program or pid
    FILTER_MODULE,  // hides the functions of all other modules
    FILTER_FOCUS,   // keeps the stacks that hold a function
    FILTER_IGNORE,  // drops the stacks that hold a function
    FILTER_HIDE,    // gives a function's own values, and its callees, to its caller
    FILTER_KIND_COUNT,
};

// A zeroed filter keeps everything. Patterns of one kind are alternatives.
struct filter {
    ARRAY(struct pattern *) patterns[FILTER_KIND_COUNT];
    bool shows_inlined; // as frames, which the patterns may then name
};

// "--thread", "--focus"...
const char *filter_option(enum filter_kind kind);

void filter_free(struct filter *filter);

// Whether it picks a thread or a process by its number.
bool filter_has_ids(const struct filter *filter);

// The error for a pattern that matches none of the profile's functions. Returns false.
bool filter_fail(const struct pattern *pattern, const char *option, const struct profile *profile,
                 struct error *error);

// What profile_filter would keep. In either case the caller frees `reduction`.
bool filter_mark(struct profile *profile, const struct filter *filter, struct reduction *reduction,
                 struct error *error);
void reduction_free(struct reduction *reduction);

// If any process has hooks, leaves out the others. A run's first keeps its row, for its ending.
void profile_keep_hooked(struct profile *profile);

// Fails if nothing is left. A pattern that matches nothing is otherwise a warning.
bool profile_filter(struct profile *profile, const struct filter *filter, struct error *error);

#endif
