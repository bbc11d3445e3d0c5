// The conditions of --fail-if: "time>10%", "calls>0", "db::scan:self_time>5ms".
#ifndef CPROF_DIFF_GATE_H
#define CPROF_DIFF_GATE_H

#include "analyzer/base/error.h"
#include "analyzer/diff/comparison.h"

struct gate {
    const char *text;     // the caller's
    size_t function_size; // of the name that starts `text`; 0 for the whole program
    enum metric metric;
    bool is_self, is_relative;
    double limit; // of the rise: a fraction of the old value, or in the metric's unit
};

bool gate_parse(struct gate *gate, const char *text, struct error *error);

// Adds to `comparison->gates`. Fails if the gate cannot be judged: a side lacks its metric, or
// neither has its function.
bool gate_apply(const struct gate *gate, struct comparison *comparison, struct error *error);

#endif
