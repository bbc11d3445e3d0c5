// The conditions of --fail-if: "time>10%", "calls>0", "db::scan:self_time>5ms".
#ifndef CPROF_GATE_CONDITION_H
#define CPROF_GATE_CONDITION_H

#include "analyzer/base/error.h"
#include "analyzer/model/profile.h"

struct gate {
    const char *text;     // the caller's
    size_t function_size; // of the name that starts `text`; 0 for the whole program
    uint32_t metric;
    bool is_self, is_relative;
    double limit; // of the rise: a fraction of the old value, or in the metric's unit
};

bool gate_parse(struct gate *gate, const char *text, struct error *error);

// Whether the gate has its name, signature or symbol. `function` may be NULL.
bool gate_names(const struct gate *gate, const struct function *function);

#endif
