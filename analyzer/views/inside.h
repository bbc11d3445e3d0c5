// What ran inside one slow call, as a tree by function, beside the same for a typical call.
//
// A typical call is the mean of the function's other calls: all of them, less this one and those
// others that have parts and took more than twice the median. If the function is recursive, only
// its outermost calls are compared, and the calls nested in one count as part of the root.
#ifndef CPROF_VIEWS_INSIDE_H
#define CPROF_VIEWS_INSIDE_H

#include "analyzer/model/profile.h"

enum inside_kind {
    INSIDE_FUNCTION,
    INSIDE_SELF,      // its parent's time, less that of the other children
    INSIDE_STACKLESS, // time that has no path
    INSIDE_MISSING,   // time of which no events are left; nothing is typical of it
};

// Figures include the rows below. Those of a typical call are 0 unless the tree `has_typical`.
struct inside_row {
    enum inside_kind kind;
    uint32_t function; // for INSIDE_FUNCTION, and else NONE
    uint32_t parent;   // an earlier row; NONE for the first, which is the call itself
    uint32_t depth;
    int64_t ns, calls, blocked_ns, preempted_ns;
    int64_t typical_ns, typical_waiting_ns;
    double typical_calls;
};

struct inside {
    // Each is followed by those below it. Siblings are in order of `inside_extra`, the most first.
    ARRAY(struct inside_row) rows;
    bool has_calls, has_typical;
    int64_t typical_count; // how many calls that is the mean of
    bool is_recursive;
    bool is_thinned; // a minimum or a depth limit may have left calls in their callers' self time
    // Below the first row, typical figures may hold time that the slow calls have elsewhere.
    bool is_approximate;
};

static inline int64_t inside_extra(const struct inside_row *row)
{
    return amount_difference(row->ns, row->typical_ns);
}

// `call` equals one of the profile's that `has_parts`. `median_ns` is its function's.
void inside_build(struct inside *inside, const struct profile *profile,
                  const struct slow_call *call, int64_t median_ns);
void inside_free(struct inside *inside);

// By row: about `most` that lead to where the extra time was spent, however deep that is. A chosen
// row's parent may not be chosen, but one with two chosen branches is. The caller frees the result.
bool *inside_choose_rows(const struct inside *inside, size_t most);

#endif
