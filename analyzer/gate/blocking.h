// A target's waiting, without the part in which it could have run: that is the machine's load.
#ifndef CPROF_GATE_BLOCKING_H
#define CPROF_GATE_BLOCKING_H

#include "analyzer/gate/target.h"

// Adds it to `rise`, which has the machine's speed. Adds each repeat's value to `series`; the range
// of `rise` leaves out the scatter of those.
void blocking_add(struct rise *rise, const struct comparison *comparison,
                  const struct target *target, struct series *series);

#endif
