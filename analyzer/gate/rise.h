// How much a gate's figure rose, apart from what the machine did to it, and how well that is known.
//
// A stored baseline met another machine than today's runs, so three things are taken out of a time:
//
// - Load. Waiting for a processor is left out; sleeping and blocking count in full (blocking.h).
// - Speed. CPU times are divided by the machine's slowdown, or speed-up (machine_speed.h).
// - Stalls. With three runs or more, a function that took far longer in a run that also waited for
//   a processor gets its median over the runs instead (normalized_cpu.c).
//
// The range comes from the scatter of the runs, from the chance in a count of samples, and from how
// far the functions disagree about the machine's speed. So one run a side has a range too.
#ifndef CPROF_GATE_RISE_H
#define CPROF_GATE_RISE_H

#include "analyzer/gate/target.h"

// The metric that a comparison must be in to measure a rise in this one.
uint32_t rise_basis(const struct profile *const *profiles, uint32_t metric);

struct rise rise_measure(const struct comparison *basis, const struct target *target,
                         uint32_t metric);

#endif
