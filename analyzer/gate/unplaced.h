// In light mode, a change that may or may not be in a gate's figure: in time that has no whole
// stack, or in calls that are lower bounds.
#ifndef CPROF_GATE_UNPLACED_H
#define CPROF_GATE_UNPLACED_H

#include "analyzer/diff/comparison.h"
#include "analyzer/gate/condition.h"

struct unplaced_change {
    double amount;      // 0 if there is no more than usual
    const char *advice; // sentences
};

struct unplaced_change unplaced_change_of(const struct comparison *comparison,
                                          const struct gate *gate);

#endif
