// A run's label is its program and its arguments. Labels that both sides have are matched first.
// The runs left over can only be matched by their order and their calls.
#include "analyzer/diff/stages.h"

// Leftovers that make less than this share of the old ones' calls were probably given another job.
#define LEAST_SHARE_OF_CALLS 0.5

struct leftovers {
    ARRAY(struct run *) runs;
    ARRAY(uint32_t) labels; // by run, numbered in order of first appearance
    size_t label_count;
};

struct matcher {
    struct comparison *comparison;
    bool tells_programs; // else each side has one program, whose name does not matter
    struct leftovers leftovers[SIDE_COUNT];
};

static bool has_several_programs(const struct runs *runs)
{
    array_each(run, &runs->list) {
        if (run->first->program != runs->list.items[0].first->program)
            return true;
    }
    return false;
}

static uint32_t number_label(struct matcher *matcher, struct map *labels, const struct run *run)
{
    const char *program =
        matcher->tells_programs ? intern(&matcher->comparison->strings, run->first->program) : NULL;

    return map_number(labels, (uintptr_t)program, run->first->arguments_key);
}

static void match_labels(struct matcher *matcher)
{
    struct comparison *comparison = matcher->comparison;
    struct map labels = {0}, commands = {0}, leftover_labels[SIDE_COUNT] = {0};
    size_t most = comparison->runs[SIDE_OLD].list.count + comparison->runs[SIDE_NEW].list.count;
    bool(*is_on)[SIDE_COUNT] = memory_allocate(most, sizeof *is_on);

    for (enum side side = 0; side < SIDE_COUNT; side++) {
        array_each(run, &comparison->runs[side].list)
            is_on[number_label(matcher, &labels, run)][side] = true;
    }
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct leftovers *leftovers = &matcher->leftovers[side];

        array_each(run, &comparison->runs[side].list) {
            uint32_t label = number_label(matcher, &labels, run);

            run->is_guessed = !is_on[label][other_side(side)];
            run->command = run->is_guessed ? NONE : map_number(&commands, label, 0);
            if (run->is_guessed) {
                array_append(&leftovers->runs, run);
                array_append(&leftovers->labels, map_number(&leftover_labels[side], label, 0));
            }
        }
        leftovers->label_count = leftover_labels[side].count;
        map_free(&leftover_labels[side]);
    }
    comparison->command_count = commands.count;
    map_free(&labels);
    map_free(&commands);
    free(is_on);
}

static bool has_period(const struct leftovers *leftovers, size_t period)
{
    if (leftovers->runs.count % period != 0)
        return false;
    for (size_t index = period; index < leftovers->runs.count; index++) {
        if (!runs_are_alike(leftovers->runs.items[index], leftovers->runs.items[index % period]))
            return false;
    }
    return true;
}

// Returns the number of commands that they make, which is 0 if they cannot be matched.
static size_t match_leftovers(struct leftovers *leftovers, size_t first_command)
{
    const struct leftovers *old = &leftovers[SIDE_OLD], *new = &leftovers[SIDE_NEW];
    bool goes_by_labels =
        old->label_count == new->label_count &&
        (old->label_count < old->runs.count || new->label_count < new->runs.count);
    size_t period = 1;

    if (old->runs.count == 0 || new->runs.count == 0)
        return 0;
    while (!goes_by_labels && !(has_period(old, period) && has_period(new, period))) {
        if (++period > old->runs.count)
            return 0;
    }
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        for (size_t index = 0; index < leftovers[side].runs.count; index++)
            leftovers[side].runs.items[index]->command =
                first_command +
                (goes_by_labels ? leftovers[side].labels.items[index] : index % period);
    }
    return goes_by_labels ? old->label_count : period;
}

static void refuse_leftovers(struct comparison *comparison, enum side side,
                             const struct leftovers *leftovers)
{
    if (leftovers->runs.count == 0)
        return;

    const struct process *first = leftovers->runs.items[0]->first;
    const char *others =
        leftovers->label_count == 1
            ? ""
            : intern_format(&comparison->strings, ", nor of %zu more of its commands",
                            leftovers->label_count - 1);

    comparison_add_obstacle(
        comparison, "%s has no run of '%s' (%s in %s)%s. Record the same commands on both sides.",
        comparison->labels[other_side(side)], first->command, first->trace,
        comparison->labels[side], others);
}

// There are as many repeats as the rarest command has runs. The others' runs are shared among them.
static void deal_repeats(struct runs *runs, size_t command_count)
{
    size_t *counts = memory_allocate(command_count, sizeof *counts);
    size_t *dealt = memory_allocate(command_count, sizeof *dealt);
    size_t repeat_count = SIZE_MAX;

    array_each(run, &runs->list) {
        if (run->command != NONE)
            counts[run->command]++;
    }
    for (size_t command = 0; command < command_count; command++)
        repeat_count = counts[command] < repeat_count ? counts[command] : repeat_count;
    while (runs->repeats.count < repeat_count)
        array_append(&runs->repeats, (struct repeat){0});
    array_each(run, &runs->list) {
        if (run->command == NONE)
            continue;

        size_t repeat = dealt[run->command]++ % repeat_count, count = counts[run->command];
        size_t sharers = count / repeat_count + (repeat < count % repeat_count);

        run->repeat = repeat;
        run->weight = 1 / (double)sharers;
        array_append(&runs->repeats.items[repeat].runs, run);
    }
    free(counts);
    free(dealt);
}

static double calls_of(const struct comparison *comparison, enum side side,
                       const struct leftovers *leftovers)
{
    double calls = 0;

    array_each(run, &leftovers->runs)
        calls += (*run)->weight * (*run)->calls;
    return calls / (double)comparison->run_counts[side];
}

static void tell_of_guess(struct comparison *comparison, const struct leftovers *leftovers)
{
    const struct process *old = leftovers[SIDE_OLD].runs.items[0]->first;
    const struct process *new = leftovers[SIDE_NEW].runs.items[0]->first;
    const char *guess =
        intern_format(&comparison->strings,
                      "The commands or their arguments differ, as in '%s' (%s) and '%s' (%s)",
                      old->command, old->trace, new->command, new->trace);

    if (calls_of(comparison, SIDE_NEW, &leftovers[SIDE_NEW]) <
        LEAST_SHARE_OF_CALLS * calls_of(comparison, SIDE_OLD, &leftovers[SIDE_OLD]))
        comparison_add_obstacle(
            comparison,
            "%s, and the new make under half the calls. Record the same commands on "
            "both sides.",
            guess);
    else
        comparison_warn(comparison, "%s. They are taken to do the same work.", guess);
}

void suite_match(struct comparison *comparison)
{
    struct matcher matcher = {.comparison = comparison,
                              .tells_programs = has_several_programs(&comparison->runs[SIDE_OLD]) ||
                                                has_several_programs(&comparison->runs[SIDE_NEW])};

    match_labels(&matcher);

    size_t guessed = match_leftovers(matcher.leftovers, comparison->command_count);

    comparison->command_count += guessed;
    for (enum side side = 0; side < SIDE_COUNT && guessed == 0; side++)
        refuse_leftovers(comparison, side, &matcher.leftovers[side]);
    if (comparison->command_count == 0) { // nothing is alike, so the mean runs are compared
        comparison->command_count = 1;
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            array_each(run, &comparison->runs[side].list)
                run->command = 0;
        }
    }
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        deal_repeats(&comparison->runs[side], comparison->command_count);
        comparison->run_counts[side] = comparison->runs[side].repeats.count;
    }
    if (guessed > 0)
        tell_of_guess(comparison, matcher.leftovers);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        array_free(&matcher.leftovers[side].runs);
        array_free(&matcher.leftovers[side].labels);
    }
}
