#include "analyzer/gate/normalized_cpu.h"

#include "analyzer/diff/statistics.h"
#include "analyzer/gate/machine_speed.h"

#include <math.h>

// Time for each call is a fair measure of the machine's speed while the calls change by less than
// this share.
#define SIMILAR_CALLS 0.5

// A function's time is cut down to this many times its median over the repeats, and this share of
// the program's.
#define MOST_OF_MEDIAN 1.5
#define LEAST_STALL_SHARE 0.01
#define LEAST_REPEATS_TO_CUT 3

// In units of the references' disagreement, which is two thirds of their standard deviation.
#define ERROR_OF_SPEED 0.5
#define GREATEST_ERROR_OF_FUNCTION 3

// One side's self values, by repeat and then function.
struct table {
    size_t repeats, functions;
    double *values;
};

static double *row_of(const struct table *table, size_t repeat)
{
    return &table->values[repeat * table->functions];
}

// Without a target, of all paths.
static struct table table_of(const struct comparison *comparison, enum side side,
                             const struct target *target)
{
    const struct profile *profile = comparison->profiles[side];
    struct table table = {comparison->run_counts[side], comparison->functions.count, NULL};

    table.values = memory_allocate(table.repeats * table.functions, sizeof *table.values);
    array_each(run, &comparison->runs[side].list) {
        array_each(tally, &run->tallies) {
            uint32_t path = profile->tallies.items[*tally].path;
            uint32_t function = comparison->matches[side][profile->paths.items[path].function];

            if (!target || target->holds[side][path])
                row_of(&table, run->repeat)[function] +=
                    run->weight * (double)profile_value(profile, comparison->metric, *tally);
        }
    }
    return table;
}

// Takes each repeat's own speed out of both tables, and keeps the side's.
static void normalize(const struct comparison *comparison, enum side side,
                      const struct references *references, struct table *whole, struct table *part)
{
    for (size_t repeat = 0; repeat < whole->repeats && whole->repeats > 1; repeat++) {
        double self_times[MOST_REFERENCES];

        for (size_t index = 0; index < references->count; index++)
            self_times[index] = row_of(whole, repeat)[references->functions[index]];

        double slowness = exp(drift_of_run(comparison, references, side, self_times));

        for (size_t function = 0; function < whole->functions; function++) {
            row_of(whole, repeat)[function] /= slowness;
            row_of(part, repeat)[function] /= slowness;
        }
    }
}

// By repeat: whether a time far above the other repeats' may be put down to the machine.
static bool *find_suspects(const struct comparison *comparison, enum side side)
{
    const struct runs *runs = &comparison->runs[side];
    const struct run **examples = memory_allocate(comparison->command_count, sizeof(void *));
    bool *is_suspect = memory_allocate(runs->repeats.count, sizeof *is_suspect);
    bool are_alike = runs->repeats.count >= LEAST_REPEATS_TO_CUT;

    array_each(run, &runs->list) {
        if (run->command == NONE)
            continue;
        if (!examples[run->command])
            examples[run->command] = run;
        are_alike &= runs_are_alike(run, examples[run->command]);
        is_suspect[run->repeat] |= run_was_crowded(comparison->profiles[side], run);
    }
    for (size_t repeat = 0; repeat < runs->repeats.count; repeat++)
        is_suspect[repeat] &= are_alike;
    free(examples);
    return is_suspect;
}

// A crowded host may stop a virtual machine for a tenth of a second, and the guest takes that for
// CPU time of whichever function was running.
static void cut_stalls(struct table *table, const bool *is_suspect, double least_stall)
{
    double *column = memory_allocate(table->repeats, sizeof *column);

    for (size_t function = 0; function < table->functions; function++) {
        for (size_t repeat = 0; repeat < table->repeats; repeat++)
            column[repeat] = row_of(table, repeat)[function];

        double median = median_of(column, table->repeats);

        for (size_t repeat = 0; repeat < table->repeats; repeat++) {
            double *value = &row_of(table, repeat)[function];

            if (is_suspect[repeat] && *value > MOST_OF_MEDIAN * median + least_stall)
                *value = median;
        }
    }
    free(column);
}

// By function.
static double *means_of(const struct table *table)
{
    double *means = memory_allocate(table->functions, sizeof *means);

    for (size_t function = 0; function < table->functions; function++) {
        for (size_t repeat = 0; repeat < table->repeats; repeat++)
            means[function] += row_of(table, repeat)[function];
        means[function] /= (double)table->repeats;
    }
    return means;
}

struct sides {
    double *wholes[SIDE_COUNT]; // by function: its mean self value
    double *parts[SIDE_COUNT];  // and the part of that which is in the target
    struct series *series;      // the target's
};

static void measure_side(const struct comparison *comparison, enum side side,
                         const struct target *target, const struct references *references,
                         struct sides *sides)
{
    struct table whole = table_of(comparison, side, NULL),
                 part = table_of(comparison, side, target);
    double least_stall = LEAST_STALL_SHARE * comparison->stacks.items[0].total.values[side];
    bool *is_suspect = find_suspects(comparison, side);

    normalize(comparison, side, references, &whole, &part);
    cut_stalls(&whole, is_suspect, least_stall);
    cut_stalls(&part, is_suspect, least_stall);
    sides->wholes[side] = means_of(&whole);
    sides->parts[side] = means_of(&part);
    for (size_t repeat = 0; repeat < part.repeats; repeat++) {
        for (size_t function = 0; function < part.functions; function++)
            sides->series->values[side][repeat] += row_of(&part, repeat)[function];
    }
    free(is_suspect);
    free(whole.values);
    free(part.values);
}

// Over the target's functions. Their errors are independent, and so add up by their squares.
struct errors {
    double size;  // of their old values
    double falls; // that may be noise in the old side, and would then hide a rise
    double rises; // that may be errors in the overhead removed
};

// Crowding empties the caches, which upsets the times of all short functions at once.
static struct errors errors_of(const struct comparison *comparison, const struct sides *sides,
                               double scale)
{
    bool is_crowded = side_was_crowded(comparison, SIDE_NEW);
    struct errors errors = {0};

    for (size_t function = 0; function < comparison->functions.count; function++) {
        const struct compared_function *row = &comparison->functions.items[function];
        double old = sides->parts[SIDE_OLD][function];
        double change = scale * sides->parts[SIDE_NEW][function] - old;

        errors.size = hypot(errors.size, old);
        if (!calls_are_within(row, SIMILAR_CALLS))
            continue;
        if (row->calls.values[SIDE_OLD] > 0)
            change -= old * change_delta(&row->calls) / row->calls.values[SIDE_OLD];
        if (change > 0 && is_crowded)
            errors.rises += fmin(change, row->doubt);
        else if (change > 0)
            errors.rises = hypot(errors.rises, fmin(change, row->doubt));
        else if (row->self.verdict != VERDICT_SIGNIFICANT)
            errors.falls = hypot(errors.falls, change);
    }
    return errors;
}

static struct rise rise_of(const struct comparison *comparison, const struct sides *sides,
                           const struct machine_speed *machine)
{
    double old = series_mean(sides->series, comparison, SIDE_OLD);
    double measured = series_mean(sides->series, comparison, SIDE_NEW);
    double scale = exp(-machine->slowdown), disagreement = machine->disagreement;
    struct errors errors = errors_of(comparison, sides, scale);
    double least = measured * exp(-machine->highest) - old -
                   hypot(errors.rises, GREATEST_ERROR_OF_FUNCTION * disagreement * errors.size);
    // Where the old side's stalls could not be cut, a fall is likely one, and counts twice.
    bool may_hold_stalls = comparison->run_counts[SIDE_OLD] < LEAST_REPEATS_TO_CUT &&
                           side_was_crowded(comparison, SIDE_OLD);
    double most = measured * exp(-machine->lowest) - old + (1 + may_hold_stalls) * errors.falls +
                  disagreement * fmax(ERROR_OF_SPEED * old, errors.size - errors.falls);

    // If the falls were noise, a rise is a share of what is left without them.
    if (most > 0 && errors.falls < old)
        most *= old / (old - errors.falls);
    return (struct rise){old, measured * scale, least, most, 1 / scale, machine->is_general};
}

struct rise normalized_cpu_measure(const struct comparison *comparison, const struct target *target,
                                   struct series *series)
{
    struct references references = references_choose(comparison, SIMILAR_CALLS);
    struct sides sides = {.series = series};

    for (enum side side = 0; side < SIDE_COUNT; side++)
        measure_side(comparison, side, target, &references, &sides);

    struct machine_speed machine = machine_speed_measure(comparison, &references, sides.wholes);
    struct rise rise = rise_of(comparison, &sides, &machine);

    for (size_t repeat = 0; repeat < comparison->run_counts[SIDE_NEW]; repeat++)
        series->values[SIDE_NEW][repeat] /= rise.speed;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        free(sides.wholes[side]);
        free(sides.parts[side]);
    }
    return rise;
}
