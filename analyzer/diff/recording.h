// Whether two sides were recorded in ways that let their figures be compared.
#ifndef CPROF_DIFF_RECORDING_H
#define CPROF_DIFF_RECORDING_H

#include "analyzer/diff/comparison.h"

// Adds the obstacles that stand in the way of every figure, and sets `time_mismatch` and
// `compares_library_calls`. Needs `runs`.
void recording_check(struct comparison *comparison);

// Why the sides' values of one metric cannot be compared, as a sentence; or NULL if they can.
const char *recording_mismatch(struct comparison *comparison, uint32_t metric);

// NULL if the runtime throttled no function.
const struct function *first_throttled(const struct profile *profile);

// The comparison's own metric, and then the others that both sides measured alike.
struct metric_list comparable_metrics(const struct comparison *comparison);

#endif
