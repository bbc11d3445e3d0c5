#include "analyzer/diff/statistics.h"

#include "analyzer/base/array.h"

#include <math.h>

// With more, the test is barely sharper, and the series below would take long.
enum { MOST_FREEDOM = 200 };

// For a whole number of degrees of freedom, the distribution is a finite series in the cosine of
// the angle whose tangent is t / sqrt(freedom).
double student_tail(double t, size_t freedom)
{
    freedom = freedom < MOST_FREEDOM ? freedom : MOST_FREEDOM;

    double angle = atan(t / sqrt((double)freedom)), cosine = cos(angle);
    double term = freedom % 2 ? cosine : 1, series = 0;

    for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
        series += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }

    double inside = freedom % 2 ? (angle + sin(angle) * series) * M_2_PI : sin(angle) * series;

    return fmax(1 - inside, 0);
}

double two_sample_variance(double squares, size_t count, size_t other_count)
{
    return squares / (double)(count + other_count - 2) *
           (1 / (double)count + 1 / (double)other_count);
}

double two_sample_p_value(double distance, double squares, size_t count, size_t other_count)
{
    double variance = two_sample_variance(squares, count, other_count);

    if (distance <= 0)
        return 1;
    return variance > 0 ? student_tail(distance / sqrt(variance), count + other_count - 2) : 0;
}

static int compare_values(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
