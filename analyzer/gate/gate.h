// Judges a condition of --fail-if. It passes only if the sides can be compared, and the figure is
// known well enough to be within the limit.
#ifndef CPROF_GATE_GATE_H
#define CPROF_GATE_GATE_H

#include "analyzer/diff/comparison.h"
#include "analyzer/gate/condition.h"

// Adds to `comparison->gates`. Fails if there is no such figure: a side lacks the gate's metric, or
// neither has its function.
bool gate_apply(const struct gate *gate, struct comparison *comparison, struct error *error);

#endif
