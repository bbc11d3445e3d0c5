// The tree of what ran inside a slow call, as text.
#ifndef CPROF_TEXT_INSIDE_H
#define CPROF_TEXT_INSIDE_H

#include "analyzer/text/timeline.h"

// So that several trees do not repeat a note. Zeroed, none has been written.
struct inside_notes {
    bool of_thinning, of_approximation, of_recursion, of_missing_events;
};

// With --call it is the whole tree, and otherwise the rows that explain the extra time. `call` has
// parts, and `number` is its place in the list.
void write_inside(struct report *report, const struct slow_call *call, size_t number,
                  int64_t median_ns, struct inside_notes *written);

#endif
