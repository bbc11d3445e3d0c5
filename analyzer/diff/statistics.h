// Student's two-sample test, and what it is made from.
#ifndef CPROF_DIFF_STATISTICS_H
#define CPROF_DIFF_STATISTICS_H

#include <stddef.h>

// Of the values added so far. Starts zeroed. Equal values give exactly no `squares`.
struct moments {
    double mean;
    double squares; // the sum of the squared distances from the mean
};

// `count` includes this value.
static inline void moments_add(struct moments *moments, double value, size_t count)
{
    double distance = value - moments->mean;

    moments->mean += distance / (double)count;
    moments->squares += distance * (value - moments->mean);
}

// The chance that |t| is at least `t`, with this many degrees of freedom, which is at least 1.
double student_tail(double t, size_t freedom);

// The t whose tail is `chance`.
double student_quantile(double chance, size_t freedom);

// Of the difference between two samples' means. `squares` is the sum of both samples'; they have
// three values or more between them.
double two_sample_variance(double squares, size_t count, size_t other_count);

// The chance that two such samples of one normal population have means `distance` apart or more.
double two_sample_p_value(double distance, double squares, size_t count, size_t other_count);

// Sorts the values, of which there is at least one.
double median_of(double *values, size_t count);

struct weighted {
    double value, weight;
};

// The value below which `share` of the weight lies. Sorts the values, of which there is at least
// one. Weights are positive.
double weighted_quantile(struct weighted *values, size_t count, double share);

#endif
