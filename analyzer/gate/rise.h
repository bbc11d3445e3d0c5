// How much a gate's figure rose, apart from what the machine did to it, and how well that is known.
#ifndef CPROF_GATE_RISE_H
#define CPROF_GATE_RISE_H

#include "analyzer/gate/target.h"

// The metric that a comparison must be in to measure a rise in this one.
uint32_t rise_basis(const struct profile *const *profiles, uint32_t metric);

struct rise rise_measure(const struct comparison *basis, const struct target *target,
                         uint32_t metric);

#endif
