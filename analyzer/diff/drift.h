// How much the machine's speed changed between runs, judged by the functions whose calls did not.
//
// Five old runs may agree, and five new runs too, and the sets still differ because the machine
// slowed in between. Functions whose calls did not change should take as long as before. If they
// typically take 30% longer, a rise of up to 30% is put down to the machine, and a little more
// where they disagree. The range reaches at least 10% and at most 2.2x either way; for elapsed time
// it is wider if one side waited longer for a processor. The price is that a change which slows all
// functions alike looks like drift, unless the runs took turns.
#ifndef CPROF_DIFF_DRIFT_H
#define CPROF_DIFF_DRIFT_H

#include "analyzer/diff/comparison.h"

// With fewer than ROBUST_COUNT, a change in the code could move their median.
enum { MOST_REFERENCES = 64, ROBUST_COUNT = 8 };

#define EQUAL_CALLS 0.02    // calls that differ by this share count as unchanged
#define UNJUDGED_DRIFT 0.25 // where there is nothing to judge by
#define GREATEST_DRIFT 0.8  // a little over twice as slow, which shared machines do reach

// The functions by which the machine's speed is judged, as indices in the comparison's.
struct references {
    uint32_t functions[MOST_REFERENCES];
    size_t count;
};

// Whether its calls changed by no more than this share.
bool calls_are_within(const struct compared_function *row, double tolerance);

// The largest functions whose calls are within the tolerance. Needs the means of the comparison's
// functions and root.
struct references references_choose(const struct comparison *comparison, double tolerance);

struct drift_range {
    double lowest, highest;
};

// What the references show, as logarithms of new over old.
struct drift_model {
    double typical;
    double margin;             // how far off that may be
    double spread;             // how far from it one function may lie
    double largest_self;       // of any function, on the old side
    struct drift_range limits; // beyond which no machine is blamed
};

// `variances` are by reference: what the scatter within the sides gives to the logarithm of its
// change. They are put in order.
struct drift_model drift_estimate(const struct comparison *comparison,
                                  const struct references *references, double *variances);

// The changes that the machine may have made to a time, which was `old` on the old side.
struct drift_range drift_range_of(const struct drift_model *model, double old);

// The logarithm of how much slower a run was than its side's mean; 0 if that cannot be told.
// `self_times` are the run's, by reference.
double drift_of_run(const struct comparison *comparison, const struct references *references,
                    enum side side, const double *self_times);

#endif
