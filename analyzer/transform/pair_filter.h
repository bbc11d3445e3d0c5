// What a filter by stack leaves of light mode's pairs, whose stacks are unknown.
//
// The call graph often settles it. If every way to `parse` leads through `compile`, then --focus
// compile keeps all calls from `parse`; if no way does, it keeps none.
#ifndef CPROF_TRANSFORM_PAIR_FILTER_H
#define CPROF_TRANSFORM_PAIR_FILTER_H

#include "analyzer/model/profile.h"
#include "analyzer/transform/reduction.h"

// By function: whether a stack that ends in it may hold one of some functions, and may lack them.
struct prospects {
    bool *may_hold, *may_lack;
};

// The arrays are by function.
struct pair_filter {
    const struct reduction *reduction;
    bool *is_root;
    struct prospects focused, ignored;
    bool *may_lead_to_focus;
    uint32_t *heirs;
};

enum pair_verdict { PAIR_KEPT, PAIR_LEFT_OUT, PAIR_IN_DOUBT };

// `reduction` must outlast the result.
struct pair_filter pair_filter_make(const struct profile *profile,
                                    const struct reduction *reduction);
void pair_filter_free(struct pair_filter *filter);

// `caller` is NONE for a root.
enum pair_verdict pair_filter_judge(const struct pair_filter *filter, uint32_t caller,
                                    uint32_t callee);

// The function that is left with all the calls that a hidden one makes, or NONE if no one is.
uint32_t pair_filter_heir(const struct pair_filter *filter, uint32_t hidden);

#endif
