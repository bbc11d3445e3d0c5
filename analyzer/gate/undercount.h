// The ways in which a whole run can still give a gate a figure that is too low.
#ifndef CPROF_GATE_UNDERCOUNT_H
#define CPROF_GATE_UNDERCOUNT_H

#include "analyzer/diff/comparison.h"
#include "analyzer/gate/condition.h"

// Why a side's figure may be too low by any amount, as a sentence; or NULL. `row` is NULL for the
// whole program.
const char *undercount_reason(struct comparison *comparison, const struct gate *gate,
                              const struct compared_function *row);

// What the new side may have of the whole program's figure beyond what it recorded.
double undercount_of_program(const struct comparison *comparison, const struct gate *gate);

#endif
