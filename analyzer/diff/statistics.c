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

// Halves the range of the angle whose tangent it is.
double student_quantile(double chance, size_t freedom)
{
    double low = 0, high = M_PI_2;

    while (high - low > 1e-9) {
        double middle = (low + high) / 2;

        *(student_tail(tan(middle), freedom) > chance ? &low : &high) = middle;
    }
    return tan(low);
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

// Each value stands at the middle of its weight, and a line joins it to the next.
double weighted_quantile(struct weighted *values, size_t count, double share)
{
    double remaining = 0;

    qsort(values, count, sizeof *values, compare_values);
    for (size_t index = 0; index < count; index++)
        remaining += share * values[index].weight;
    remaining = fmax(remaining - values[0].weight / 2, 0);
    for (size_t index = 0; index + 1 < count; index++) {
        const struct weighted *low = &values[index], *high = low + 1;
        double step = (low->weight + high->weight) / 2;

        if (remaining < step)
            return low->value + (high->value - low->value) * remaining / step;
        remaining -= step;
    }
    return values[count - 1].value;
}
