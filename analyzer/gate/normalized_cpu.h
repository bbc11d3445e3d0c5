// A target's CPU time, or its events, as if both sides had run on a machine of one speed.
#ifndef CPROF_GATE_NORMALIZED_CPU_H
#define CPROF_GATE_NORMALIZED_CPU_H

#include "analyzer/gate/target.h"

// In the comparison's metric. Puts each repeat's value in `series`, which starts empty; the range
// of the result leaves out the scatter of those.
struct rise normalized_cpu_measure(const struct comparison *comparison, const struct target *target,
                                   struct series *series);

#endif
