#include "analyzer/gate/gate.h"

#include "analyzer/base/writer.h"
#include "analyzer/diff/compare.h"
#include "analyzer/diff/recording.h"
#include "analyzer/gate/rise.h"
#include "analyzer/gate/undercount.h"
#include "analyzer/gate/unplaced.h"
#include "analyzer/model/labels.h"
#include "analyzer/model/pattern.h"

#include <math.h>

// A gate passes if its rise is within the limit, and noise cannot hide this many times the limit.
#define MOST_OF_LIMIT 2

#define NOTABLE_SHARE 0.01 // by which what is judged differs from what was measured

struct judge {
    const struct gate *gate;
    struct comparison *comparison;  // gets the results
    const struct comparison *shown; // in the gate's metric, unless that is calls
    const struct comparison *basis; // as rise_measure needs it
};

#define say(judge, ...) intern_format(&(judge)->comparison->strings, __VA_ARGS__)

// `row` is NULL for the whole program.
static const char *find_obstacle(const struct judge *judge, const struct compared_function *row)
{
    struct comparison *comparison = judge->comparison;

    if (comparison->obstacles.count > 0)
        return comparison->obstacles.items[0];

    const char *mismatch = recording_mismatch(comparison, judge->gate->metric);

    return mismatch ? mismatch : undercount_reason(comparison, judge->gate, row);
}

static double limit_of(const struct gate *gate, const struct rise *rise)
{
    return gate->limit * (gate->is_relative ? rise->old : 1) + ROUNDING_SHARE * rise->old;
}

static enum gate_outcome decide(const struct gate *gate, const struct rise *rise)
{
    double limit = limit_of(gate, rise);

    if (rise->new - rise->old > limit)
        return rise->least > 0 ? GATE_FAILED : GATE_UNJUDGED;
    return rise->most <= MOST_OF_LIMIT * limit ? GATE_PASSED : GATE_UNJUDGED;
}

static struct readable readable_figure(const struct judge *judge, double value)
{
    return readable_mean(judge->comparison, judge->gate->metric, value);
}

static struct readable readable_rise(const struct judge *judge, const struct rise *rise,
                                     double delta)
{
    if (judge->gate->is_relative && rise->old > 0)
        return readable_ratio(&(struct change){.values = {rise->old, fmax(rise->old + delta, 0)}});
    return readable_delta(judge->comparison, judge->gate->metric, delta);
}

static const char *advice_on_noise(const struct judge *judge, const struct rise *rise)
{
    if (rise->is_general)
        return "Most functions slowed alike, and either the build or the machine may have done "
               "that. Record old and new runs in turn.";
    if (!compared_metric(judge->comparison, judge->gate->metric)->is_noisy)
        return "Record more runs that do the same work, or raise the limit.";
    return "Record more or longer runs, in turn or on a quieter machine; or gate on calls.";
}

static void write_figures(struct writer *text, const struct judge *judge,
                          const struct gate_result *result)
{
    const struct rise *rise = &result->rise;
    const double *measured = result->change.values;

    write_format(text, "%s went from %s to %s (%s)",
                 result->function ? result->function : "the program",
                 readable_figure(judge, rise->old).text, readable_figure(judge, rise->new).text,
                 readable_ratio(&(struct change){.values = {rise->old, rise->new}}).text);
    if (fabs(rise->old - measured[SIDE_OLD]) > NOTABLE_SHARE * rise->old ||
        fabs(rise->new - measured[SIDE_NEW]) > NOTABLE_SHARE * rise->new)
        write_format(text,
                     " once the machine's speed and load are taken out of the %s and %s measured",
                     readable_figure(judge, measured[SIDE_OLD]).text,
                     readable_figure(judge, measured[SIDE_NEW]).text);
}

static const char *describe(const struct judge *judge, const struct compared_function *row,
                            const struct gate_result *result, const char *advice)
{
    static const char *const verbs[] = {
        [GATE_PASSED] = "passed", [GATE_FAILED] = "failed", [GATE_UNJUDGED] = "cannot be judged"};
    const struct rise *rise = &result->rise;
    struct writer text = {0};

    write_format(&text, "'%s' %s: ", judge->gate->text, verbs[result->outcome]);
    write_figures(&text, judge, result);
    if (result->outcome == GATE_UNJUDGED)
        write_format(&text, ", but the change may be anything from %s to %s. %s",
                     readable_rise(judge, rise, rise->least).text,
                     readable_rise(judge, rise, rise->most).text,
                     advice ?: advice_on_noise(judge, rise));
    else if (result->outcome == GATE_FAILED && result->change.verdict == VERDICT_UNKNOWN)
        write_string(&text, "; with one run a side, that may be noise.");
    else if (row && row->presence == PRESENCE_VANISHED)
        write_string(&text,
                     ". It is no longer called; if it was renamed or inlined, move the gate.");
    else
        write_character(&text, '.');

    const char *sentence = say(judge, "%s", writer_text(&text));

    writer_finish(&text);
    return sentence;
}

// `function` is NONE for the whole program.
static void add_result(const struct judge *judge, uint32_t function)
{
    const struct gate *gate = judge->gate;
    const struct comparison *shown = judge->shown;
    const struct compared_function *row =
        function == NONE ? NULL : &shown->functions.items[function];
    bool is_calls = gate->metric == METRIC_CALLS;
    struct gate_result result = {.condition = gate->text, .outcome = GATE_UNJUDGED};
    const char *obstacle = find_obstacle(judge, row);

    if (row) {
        result.function = intern(&judge->comparison->strings, function_full_label(row->function));
        result.change = is_calls ? row->calls : gate->is_self ? row->self : row->total;
    } else {
        result.change = is_calls ? shown->calls : shown->stacks.items[0].total;
    }
    if (obstacle) {
        result.rise = (struct rise){NAN, NAN, NAN, NAN, NAN, false};
        result.sentence = say(judge, "'%s' cannot be judged. %s", gate->text, obstacle);
    } else {
        double unrecorded = row ? 0 : undercount_of_program(judge->comparison, gate);
        struct unplaced_change unplaced = unplaced_change_of(judge->comparison, gate);
        struct target target;

        target_init(&target, judge->basis, function, is_calls || gate->is_self);
        result.rise = rise_measure(judge->basis, &target, gate->metric);
        if (unrecorded > 0)
            result.rise.most = fmax(result.rise.most, 0) + unrecorded;
        result.rise.least += fmin(unplaced.amount, 0);
        result.rise.most += fmax(unplaced.amount, 0);
        result.outcome = decide(gate, &result.rise);
        result.sentence =
            describe(judge, row, &result, unplaced.amount != 0 ? unplaced.advice : NULL);
        target_free(&target);
    }
    array_append(&judge->comparison->gates, result);
}

static bool add_results(const struct judge *judge, struct error *error)
{
    const struct gate *gate = judge->gate;
    size_t count = judge->comparison->gates.count;

    if (gate->function_size == 0)
        add_result(judge, NONE);
    for (uint32_t index = 0; gate->function_size > 0 && index < judge->shown->functions.count;
         index++) {
        const struct compared_function *row = &judge->shown->functions.items[index];

        if (gate_names(gate, row->function) || gate_names(gate, row->sides[SIDE_OLD]) ||
            gate_names(gate, row->sides[SIDE_NEW]))
            add_result(judge, index);
    }
    if (judge->comparison->gates.count > count)
        return true;

    struct nearest_name nearest = nearest_name_to_part(gate->text, gate->function_size);

    for (enum side side = 0; side < SIDE_COUNT; side++)
        pattern_consider_functions(&nearest, judge->comparison->profiles[side]);
    error_set(error,
              "--fail-if '%s': neither side has a function '%.*s'. Give its whole name, as in "
              "--format csv.",
              gate->text, (int)gate->function_size, gate->text);
    return error_suggest(error, "", nearest.name);
}

// Every comparison has calls.
static const struct comparison *in_metric(const struct comparison *comparison, uint32_t metric,
                                          struct comparison *spare)
{
    if (metric == comparison->metric || metric == METRIC_CALLS)
        return comparison;
    comparison_remeasure(spare, comparison, metric);
    return spare;
}

// An older trace has its one event only as `events`.
static struct gate adapt(struct gate gate, const struct profile *const *profiles)
{
    bool both_have = true, are_first = true;

    for (enum side side = 0; side < SIDE_COUNT; side++) {
        both_have &= profile_has_metric(profiles[side], gate.metric);
        are_first &= profile_usual_metric(profiles[side], gate.metric) == METRIC_EVENTS;
    }
    gate.metric = are_first && !both_have ? METRIC_EVENTS : gate.metric;
    return gate;
}

bool gate_apply(const struct gate *given, struct comparison *comparison, struct error *error)
{
    const struct gate adapted = adapt(*given, comparison->profiles), *gate = &adapted;

    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (!profile_has_metric(comparison->profiles[side], gate->metric))
            return error_set(
                error, "--fail-if '%s': %s has no metric '%s': %s.%s", gate->text,
                comparison->labels[side], compared_metric(comparison, gate->metric)->name,
                compared_metric(comparison, gate->metric)->advice,
                metric_is_event(gate->metric) ? "" : light_mode_caveat(comparison->profiles[side]));
    }

    uint32_t basis = rise_basis(comparison->profiles, gate->metric);
    struct comparison spares[2] = {0};
    struct judge judge = {gate, comparison, in_metric(comparison, gate->metric, &spares[0]), NULL};

    judge.basis = basis == gate->metric ? judge.shown : in_metric(comparison, basis, &spares[1]);

    bool success = add_results(&judge, error);

    comparison_free(&spares[0]);
    comparison_free(&spares[1]);
    return success;
}
