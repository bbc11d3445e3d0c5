#include "analyzer/gate/target.h"

#include "analyzer/diff/statistics.h"

#include <math.h>

#define CHANCE_OF_GREATER_ERROR 0.05

void target_init(struct target *target, const struct comparison *comparison, uint32_t function,
                 bool is_self)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct profile *profile = comparison->profiles[side];
        bool *holds = target->holds[side] = memory_allocate(profile->paths.count, sizeof *holds);

        for (size_t index = 0; index < profile->paths.count; index++) {
            const struct path *path = &profile->paths.items[index];
            uint32_t row = comparison->matches[side][path->function];

            holds[index] = function == NONE || row == function ||
                           (!is_self && path->parent != NONE && holds[path->parent]);
            // Only exact counts are judged.
            if (row != NONE && comparison->functions.items[row].has_partial_calls &&
                path_is_of_pairs(profile, index))
                holds[index] = false;
        }
    }
}

void target_free(struct target *target)
{
    free(target->holds[SIDE_OLD]);
    free(target->holds[SIDE_NEW]);
}

void series_init(struct series *series, const struct comparison *comparison)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        series->values[side] = memory_allocate(comparison->run_counts[side], sizeof(double));
}

void series_free(struct series *series)
{
    free(series->values[SIDE_OLD]);
    free(series->values[SIDE_NEW]);
}

void series_add(struct series *series, const struct comparison *comparison,
                const struct target *target, uint32_t metric)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct profile *profile = comparison->profiles[side];

        array_each(run, &comparison->runs[side].list) {
            array_each(tally, &run->tallies) {
                if (target->holds[side][profile->tallies.items[*tally].path])
                    series->values[side][run->repeat] +=
                        run->weight * (double)profile_value(profile, metric, *tally);
            }
        }
    }
}

static struct moments moments_of(const double *values, size_t count)
{
    struct moments moments = {0};

    for (size_t index = 0; index < count; index++)
        moments_add(&moments, values[index], index + 1);
    return moments;
}

double series_mean(const struct series *series, const struct comparison *comparison, enum side side)
{
    double sum = 0;

    for (size_t index = 0; index < comparison->run_counts[side]; index++)
        sum += series->values[side][index];
    return sum / (double)comparison->run_counts[side];
}

// Runs of one command may still be a suite, with other input each time. Then the nth run of one
// side is like the nth of the other.
static double paired_error(const struct series *series, size_t count, double ratio)
{
    struct moments moments = {0};

    for (size_t index = 0; index < count; index++)
        moments_add(&moments,
                    series->values[SIDE_NEW][index] - ratio * series->values[SIDE_OLD][index],
                    index + 1);
    return student_quantile(CHANCE_OF_GREATER_ERROR, count - 1) *
           sqrt(moments.squares / (double)(count - 1) / (double)count);
}

double series_error(const struct series *series, const struct comparison *comparison)
{
    size_t old_count = comparison->run_counts[SIDE_OLD],
           new_count = comparison->run_counts[SIDE_NEW];

    if (!comparison->knows_noise)
        return 0;

    struct moments old = moments_of(series->values[SIDE_OLD], old_count);
    struct moments new = moments_of(series->values[SIDE_NEW], new_count);
    double error = student_quantile(CHANCE_OF_GREATER_ERROR, old_count + new_count - 2) *
                   sqrt(two_sample_variance(old.squares + new.squares, old_count, new_count));

    if (old_count != new_count || old.mean <= 0)
        return error;
    return fmin(error, paired_error(series, old_count, new.mean / old.mean));
}
