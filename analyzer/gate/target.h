// What a gate is on: the whole program, or one function with or without its callees.
#ifndef CPROF_GATE_TARGET_H
#define CPROF_GATE_TARGET_H

#include "analyzer/diff/comparison.h"

struct target {
    bool *holds[SIDE_COUNT]; // by path
};

// `function` is one of the comparison's, or NONE for the whole program.
void target_init(struct target *target, const struct comparison *comparison, uint32_t function,
                 bool is_self);
void target_free(struct target *target);

// A value for each repeat of each side.
struct series {
    double *values[SIDE_COUNT];
};

void series_init(struct series *series, const struct comparison *comparison);
void series_free(struct series *series);

// Adds the target's values, as they were measured.
void series_add(struct series *series, const struct comparison *comparison,
                const struct target *target, uint32_t metric);

double series_mean(const struct series *series, const struct comparison *comparison,
                   enum side side);

// How far from the truth its scatter may have put the difference of its means. 0 if that is
// unknown.
double series_error(const struct series *series, const struct comparison *comparison);

#endif
