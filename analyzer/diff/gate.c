#include "analyzer/diff/gate.h"

#include "analyzer/base/writer.h"
#include "analyzer/diff/figures.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define SELF_PREFIX "self_"

static bool spells(const char *text, size_t size, const char *word)
{
    return strlen(word) == size && strncmp(text, word, size) == 0;
}

static bool parse_figure(struct gate *gate, const char *text, size_t size, struct error *error)
{
    size_t skipped = strncmp(text, SELF_PREFIX, strlen(SELF_PREFIX)) == 0 ? strlen(SELF_PREFIX) : 0;
    struct writer names = {0};

    gate->is_self = skipped > 0;
    for (gate->metric = 0; gate->metric < METRIC_COUNT; gate->metric++) {
        if (spells(text + skipped, size - skipped, metrics[gate->metric].name))
            return true;
    }
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        write_format(&names, "%s, ", metrics[metric].name);
    error_set(error, "--fail-if '%s': there is no figure '%.*s'. Use %sor one of them after self_.",
              gate->text, (int)size, text, writer_text(&names));
    writer_finish(&names);
    return false;
}

static bool parse_limit(struct gate *gate, const char *text, struct error *error)
{
    static const struct {
        const char *of, *name;
        double size;
    } units[] = {{"nanoseconds", "ns", 1},  {"nanoseconds", "us", 1e3}, {"nanoseconds", "ms", 1e6},
                 {"nanoseconds", "s", 1e9}, {"bytes", "B", 1},          {"bytes", "KiB", 0x1p10},
                 {"bytes", "MiB", 0x1p20},  {"bytes", "GiB", 0x1p30}};
    const char *measure = metrics[gate->metric].unit;
    bool is_time = strcmp(measure, "nanoseconds") == 0, is_size = strcmp(measure, "bytes") == 0;
    char *unit;

    gate->limit = strtod(text, &unit);
    if (unit != text && isfinite(gate->limit) && gate->limit >= 0) {
        unit += strspn(unit, " ");
        gate->is_relative = strcmp(unit, "%") == 0;
        if (gate->is_relative)
            gate->limit /= 100;
        if (gate->is_relative || (*unit == '\0' && (!is_time || gate->limit == 0)))
            return true;
        for (size_t index = 0; index < COUNT_OF(units); index++) {
            if (strcmp(measure, units[index].of) == 0 && strcmp(unit, units[index].name) == 0) {
                gate->limit *= units[index].size;
                return true;
            }
        }
    }
    return error_set(error, "--fail-if '%s': the limit is the rise allowed, as in 10%% or %s.",
                     gate->text,
                     is_time   ? "5ms (ns, us, ms or s)"
                     : is_size ? "64KiB (B, KiB, MiB or GiB)"
                               : "1000");
}

// A C++ name may hold both '>' and ':', so the text is taken apart from its end.
bool gate_parse(struct gate *gate, const char *text, struct error *error)
{
    const char *sign = strrchr(text, '>');

    *gate = (struct gate){.text = text};
    if (!sign)
        return error_set(error,
                         "--fail-if needs [FUNCTION:]FIGURE>LIMIT, as in 'cpu>10%%' or "
                         "'parse:calls>0', in quotes for the shell; not '%s'.",
                         text);

    const char *colon = memrchr(text, ':', sign - text);
    const char *figure = colon ? colon + 1 : text, *end = sign;

    gate->function_size = colon ? (size_t)(colon - text) : 0;
    figure += strspn(figure, " ");
    while (end > figure && isspace((unsigned char)end[-1]))
        end--;
    return parse_figure(gate, figure, end - figure, error) && parse_limit(gate, sign + 1, error);
}

static const char *describe_outcome(const struct change *change, bool exceeds, bool has_failed)
{
    if (!exceeds)
        return "";
    if (!has_failed)
        return ", which is within the noise";
    return change->verdict == VERDICT_UNKNOWN ? "; with one run a side, that may be noise" : "";
}

// The user named this one figure, so its test need not allow for all the others.
static void add_result(const struct gate *gate, struct comparison *comparison, const char *function,
                       const struct change *change)
{
    double old = change->values[SIDE_OLD], new = change->values[SIDE_NEW];
    bool exceeds = new - old > gate->limit *(gate->is_relative ? old : 1);
    bool has_failed =
        exceeds && (!comparison->knows_noise || change->p_value <= FALSE_ALARM_CHANCE);
    const struct metric_kind *metric = &metrics[gate->metric];
    const char *sentence = intern_format(
        &comparison->strings, "'%s' %s: %s went from %s to %s (%s)%s.", gate->text,
        has_failed ? "failed" : "passed", function ? function : "the program",
        metric->readable(amount_round(old)).text, metric->readable(amount_round(new)).text,
        readable_ratio(change).text, describe_outcome(change, exceeds, has_failed));

    array_append(&comparison->gates,
                 (struct gate_result){gate->text, function, *change, has_failed, sentence});
}

static bool is_named(const struct gate *gate, const struct function *function)
{
    return function && (spells(gate->text, gate->function_size, function->name) ||
                        spells(gate->text, gate->function_size, function->signature) ||
                        spells(gate->text, gate->function_size, function->symbol));
}

static bool has_nameless_functions(const struct profile *profile)
{
    array_each(function, &profile->functions) {
        if (function->module != NONE && !function->is_uncounted && function_is_nameless(function))
            return true;
    }
    return false;
}

// A side that lacks the function may have it under its address.
static bool check_presence(const struct gate *gate, const struct comparison *comparison,
                           const struct compared_function *row, struct error *error)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (!row->sides[side] && has_nameless_functions(comparison->profiles[side]))
            return error_set(error,
                             "--fail-if '%s' cannot be judged: %s has functions with no names, as "
                             "their binary is missing, rebuilt or stripped. Point --symbols at it.",
                             gate->text, comparison->labels[side]);
    }
    return true;
}

// How many calls are counted before a function is throttled differs from run to run.
static bool check_throttling(const struct gate *gate, const struct comparison *comparison,
                             struct error *error)
{
    for (enum side side = 0; side < SIDE_COUNT && gate->metric == METRIC_CALLS; side++) {
        array_each(function, &comparison->profiles[side]->functions) {
            if (function->is_throttled && (gate->function_size == 0 || is_named(gate, function)))
                return error_set(error,
                                 "--fail-if '%s' cannot be judged: %s is throttled in %s, so its "
                                 "calls are not exact. Record without CPROF_THROTTLE.",
                                 gate->text, function->name, comparison->labels[side]);
        }
    }
    return true;
}

// `source` is in the gate's metric, unless that is calls, which every comparison has.
static bool judge(const struct gate *gate, const struct comparison *source,
                  struct comparison *comparison, struct error *error)
{
    bool is_calls = gate->metric == METRIC_CALLS;
    size_t count = comparison->gates.count;

    if (gate->function_size == 0) {
        add_result(gate, comparison, NULL,
                   is_calls ? &source->calls : &source->stacks.items[0].total);
        return true;
    }
    array_each(row, &source->functions) {
        if (!is_named(gate, row->sides[SIDE_OLD]) && !is_named(gate, row->sides[SIDE_NEW]))
            continue;
        if (!check_presence(gate, comparison, row, error))
            return false;
        add_result(gate, comparison, row->function->signature,
                   is_calls        ? &row->calls
                   : gate->is_self ? &row->self
                                   : &row->total);
    }
    return comparison->gates.count > count ||
           error_set(error,
                     "--fail-if '%s': neither side has a function '%.*s'. Give its whole name, "
                     "as in --format csv.",
                     gate->text, (int)gate->function_size, gate->text);
}

bool gate_apply(const struct gate *gate, struct comparison *comparison, struct error *error)
{
    if (!check_throttling(gate, comparison, error))
        return false;
    if (gate->metric == comparison->metric || gate->metric == METRIC_CALLS)
        return judge(gate, comparison, comparison, error);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (!profile_has_metric(comparison->profiles[side], gate->metric))
            return error_set(error, "--fail-if '%s': %s has no metric '%s': %s.", gate->text,
                             comparison->labels[side], metrics[gate->metric].name,
                             metric_advice(gate->metric));
    }

    struct comparison other;

    comparison_build(&other, comparison->profiles, comparison->labels, gate->metric);

    bool success = judge(gate, &other, comparison, error);

    comparison_free(&other);
    return success;
}
