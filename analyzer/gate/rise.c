#include "analyzer/gate/rise.h"

#include "analyzer/gate/blocking.h"
#include "analyzer/gate/normalized_cpu.h"

#include <math.h>

#define SIGMAS_OF_SAMPLING 2

static bool both_have(const struct profile *const *profiles, uint32_t metric)
{
    return profile_has_metric(profiles[SIDE_OLD], metric) &&
           profile_has_metric(profiles[SIDE_NEW], metric);
}

uint32_t rise_basis(const struct profile *const *profiles, uint32_t metric)
{
    return metric_is_time(metric) && both_have(profiles, METRIC_CPU) ? METRIC_CPU : metric;
}

static struct rise as_measured(const struct comparison *basis, const struct target *target,
                               uint32_t metric, struct series *series)
{
    series_add(series, basis, target, metric);

    double old = series_mean(series, basis, SIDE_OLD), new = series_mean(series, basis, SIDE_NEW);

    return (struct rise){.old = old, .new = new, .least = new - old, .most = new - old, .speed = 1};
}

// Of one sample. Where none was taken, the rate that was asked for tells.
static double sample_weight_of(const struct comparison *basis)
{
    double weight = basis->sample_weight;

    array_each(process, &basis->profiles[SIDE_NEW]->processes) {
        if (weight == 0 && timing_is_sampled(process->timing))
            weight = process->event ? 1 : 1e9 / fmax(process->sample_hz, 1);
    }
    return weight;
}

// Even no sample at all is a count that chance could have made greater.
static double sampling_error(const struct comparison *basis, const struct rise *rise)
{
    double weight = sample_weight_of(basis);

    return SIGMAS_OF_SAMPLING *
           sqrt(weight * (fmax(rise->old, weight) / (double)basis->run_counts[SIDE_OLD] +
                          fmax(rise->new, weight) / (double)basis->run_counts[SIDE_NEW]));
}

static bool holds_blocking(const struct comparison *basis, uint32_t metric)
{
    return (metric == METRIC_WAIT || metric == METRIC_TIME) &&
           both_have(basis->profiles, METRIC_WAIT);
}

// `is_corrected`: the machine's speed is taken out of the basis's metric.
static struct rise measure(const struct comparison *basis, const struct target *target,
                           uint32_t metric, bool is_corrected)
{
    uint32_t measured = metric_is_time(metric) ? basis->metric : metric;
    struct series series;

    series_init(&series, basis);

    struct rise rise = is_corrected ? normalized_cpu_measure(basis, target, &series)
                                    : as_measured(basis, target, measured, &series);
    bool is_sampled =
        metric_follows_speed(metric) || (metric_is_event(metric) && basis->sample_weight > 1);
    double error = is_sampled ? sampling_error(basis, &rise) : 0;

    if (metric == METRIC_WAIT) { // only the speed was needed
        rise = (struct rise){.speed = rise.speed};
        series_free(&series);
        series_init(&series, basis);
    }
    if (holds_blocking(basis, metric))
        blocking_add(&rise, basis, target, &series);

    double change = rise.new - rise.old;

    error = fmax(error, series_error(&series, basis));
    rise.least = fmin(rise.least, change - error);
    rise.most = fmax(rise.most, change + error);
    series_free(&series);
    return rise;
}

struct rise rise_measure(const struct comparison *basis, const struct target *target,
                         uint32_t metric)
{
    if (!metric_follows_speed(metric) && metric != METRIC_WAIT)
        return measure(basis, target, metric, false);

    struct rise corrected = measure(basis, target, metric, true);

    if (!basis->drift.is_interleaved)
        return corrected;

    // Runs that took turns met the same machine, and need no correction unless that is sharper.
    struct rise plain = measure(basis, target, metric, false);

    return plain.least > 0 || plain.most - plain.least <= corrected.most - corrected.least
               ? plain
               : corrected;
}
