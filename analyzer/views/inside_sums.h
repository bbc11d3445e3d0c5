// The sums that views/inside.h is made from: a tree by function, with one slow call's figures and
// those of its function's other calls.
#ifndef CPROF_VIEWS_INSIDE_SUMS_H
#define CPROF_VIEWS_INSIDE_SUMS_H

#include "analyzer/model/profile.h"

// Times include the nodes below. Noise, and calls that a timeline left out, can make them negative.
struct inside_node {
    uint32_t parent;   // an earlier node; NONE for the first
    uint32_t function; // NONE for time that has no path
    int64_t ns, calls, blocked_ns, preempted_ns;
    int64_t others_ns, others_calls, others_waiting_ns;
};

struct inside_sums {
    ARRAY(struct inside_node) nodes;
    int64_t missing_ns;  // of the call, which no node has
    int64_t other_calls; // 0 if there are none, or if their sums would be wrong
    bool has_calls, is_recursive;
    bool is_approximate; // some calls' time could not be taken out of the others' where it belongs
};

// The caller frees the nodes.
struct inside_sums inside_sum(const struct profile *profile, const struct slow_call *call,
                              int64_t median_ns);

#endif
