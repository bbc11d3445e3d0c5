// A watched function's durations by the values of each of its parameters, over all processes.
#ifndef CPROF_VIEWS_VALUES_H
#define CPROF_VIEWS_VALUES_H

#include "analyzer/model/profile.h"

// The calls that had one value, a number from `least` to `greatest`, or any other value.
struct value_group {
    enum value_kind kind;
    struct value_end least, greatest; // one value is in `least.text`, even if it is no number
    int64_t calls, sum_ns, min_ns, median_ns, p99_ns, max_ns;
    bool is_partial; // one value, with more calls that are in a range or in the rest
    bool leaves_out; // a range around a value that has a group of its own
};

// Whether it has the calls whose value could not be recorded.
bool value_group_is_unknown(const struct value_group *group);

struct parameter_values {
    const char *name, *type;
    bool is_result;
    ARRAY(struct value_group) groups; // numbers in ranges are in order; else the most time is first
    int64_t calls, sum_ns;

    // From 0 to 1: the share of the variance of the durations' square roots that lies between
    // groups.
    double explains;
    // Most calls are in groups that could show it: of known values, and with several calls each.
    bool is_judged;
};

struct function_values {
    ARRAY(struct parameter_values) parameters; // the best explanation first, and the result last
};

// Each parameter gets about `most_groups` at most.
void function_values_build(struct function_values *values, const struct profile *profile,
                           uint32_t function, size_t most_groups);
void function_values_free(struct function_values *values);

#endif
