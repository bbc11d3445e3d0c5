// A target's waiting, without the part in which it could have run: that is the machine's load.
#ifndef CPROF_DIFF_BLOCKING_H
#define CPROF_DIFF_BLOCKING_H

#include "analyzer/diff/target.h"

// `speed` is how many times slower the machine was for the new side. Adds each repeat's value to
// `series`; the range of the result leaves out the scatter of those.
struct rise blocking_measure(const struct comparison *comparison, const struct target *target,
                             double speed, struct series *series);

#endif
