// How much slower the machine was for the new side than for the old, for a gate.
//
// The evidence is the references' times for each call, and the cost of the hooks, which no change
// to the program moves. Speeds are logarithms of new over old.
//
// The estimate is the median change of up to MOST_REFERENCES large functions. A function's vote
// does not grow with its size, so a few large ones that got slower do not move the median. If most
// functions slowed, the build may be the cause, so a slowing is excused only as far as the hooks'
// cost rose too. With fewer than ROBUST_COUNT functions, only a slowing that all share is excused.
//
// Crowding slows the functions that depend on the cache more than the rest, which one factor cannot
// correct. A crowded baseline therefore makes later rises look smaller.
#ifndef CPROF_GATE_MACHINE_SPEED_H
#define CPROF_GATE_MACHINE_SPEED_H

#include "analyzer/diff/drift.h"

struct machine_speed {
    double slowdown;        // the part of the references' change that is put down to the machine
    double lowest, highest; // that the machine may have made
    double disagreement;    // from the references' median down to their lower quartile
    bool is_general;        // the references rose by more than the hooks bear out
};

// `self_times` are by side and function.
struct machine_speed machine_speed_measure(const struct comparison *comparison,
                                           const struct references *references,
                                           double *const self_times[SIDE_COUNT]);

// Whether it had to wait for a processor.
bool run_was_crowded(const struct profile *profile, const struct run *run);
bool side_was_crowded(const struct comparison *comparison, enum side side);

#endif
