// Scripts rely on these keys: more may be added, but none renamed or removed.
#include "analyzer/diff/endings.h"
#include "analyzer/encode/json_writer.h"
#include "analyzer/export/diff_format.h"
#include "analyzer/model/labels.h"

#include <math.h>

enum { JSON_VERSION = 1 };

static void write_change(struct json *json, const char *key, const struct comparison *comparison,
                         const struct change *change)
{
    json_open(json, key, '{');
    for (enum side side = 0; side < SIDE_COUNT; side++)
        json_number(json, side_names[side], change->values[side]);
    json_number(json, "change", change_delta(change));
    json_string(json, "verdict", verdict_names[change->verdict]);
    json_number(json, "p_value", comparison->knows_noise ? change->p_value : NAN);
    json_close(json, '}');
}

static void write_endings(struct json *json, const struct runs *runs)
{
    json_open(json, "endings", '[');
    array_each(run, &runs->list) {
        const struct process *last = last_image_of(run);

        json_open(json, NULL, '{');
        json_string(json, "trace", run->first->trace);
        json_string(json, "command", run->first->command);
        json_optional(json, "exit_status", last->has_exit_status, last->exit_status);
        json_optional(json, "signal", last->signal != 0, last->signal);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_summary(struct json *json, const struct comparison *comparison)
{
    json_integer(json, "version", JSON_VERSION);
    json_string(json, "metric", compared_metric(comparison, comparison->metric)->name);
    json_string(json, "unit", unit_names[compared_metric(comparison, comparison->metric)->unit]);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct profile *profile = comparison->profiles[side];

        json_open(json, side_names[side], '{');
        json_string(json, "path", comparison->labels[side]);
        json_string(json, "command", profile->processes.items[0].command);
        json_integer(json, "runs", (int64_t)comparison->runs[side].list.count);
        json_integer(json, "repeats", (int64_t)comparison->run_counts[side]);
        json_boolean(json, "complete", profile->complete);
        write_endings(json, &comparison->runs[side]);
        json_close(json, '}');
    }
    json_integer(json, "commands", (int64_t)comparison->command_count);
    json_boolean(json, "noise_known", comparison->knows_noise);
    json_boolean(json, "interleaved", comparison->drift.is_interleaved);
    json_number(json, "drift", exp(comparison->drift.typical));
    write_change(json, "total", comparison, &comparison->stacks.items[0].total);
    write_change(json, "calls", comparison, &comparison->calls);
    json_open(json, "warnings", '[');
    array_each(warning, &comparison->warnings)
        json_string(json, NULL, *warning);
    json_close(json, ']');
}

static void write_rise(struct json *json, const struct rise *rise)
{
    json_open(json, "judged", '{');
    json_number(json, "old", rise->old);
    json_number(json, "new", rise->new);
    json_number(json, "least_change", rise->least);
    json_number(json, "most_change", rise->most);
    json_number(json, "slowdown", rise->speed);
    json_close(json, '}');
}

static void write_gates(struct json *json, const struct comparison *comparison)
{
    json_open(json, "gates", '[');
    array_each(result, &comparison->gates) {
        json_open(json, NULL, '{');
        json_string(json, "condition", result->condition);
        json_string(json, "function", result->function);
        json_boolean(json, "failed", result->outcome != GATE_PASSED);
        json_string(json, "outcome", gate_outcome_names[result->outcome]);
        json_string(json, "message", result->sentence);
        write_change(json, "figure", comparison, &result->change);
        write_rise(json, &result->rise);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_origin(struct json *json, const char *key, const struct function *function,
                         struct compared_line line)
{
    if (!function) {
        json_string(json, key, NULL);
        return;
    }
    json_open(json, key, '{');
    json_string(json, "name", function->name);
    json_string(json, "label", function_short_label(function));
    json_string(json, "file", line.source.file);
    json_integer(json, "line", line.source.line);
    json_string(json, "side", side_names[line.side]);
    json_close(json, '}');
}

static void write_function(struct json *json, const struct comparison *comparison,
                           const struct compared_function *row)
{
    const struct function *old = row->sides[SIDE_OLD], *origin = origin_function(comparison, row);
    bool is_call = row->origin.callee != NONE;

    json_open(json, NULL, '{');
    json_string(json, "name", row->function->name);
    json_string(json, "label", function_short_label(row->function));
    json_string(json, "signature", row->function->signature);
    json_string(json, "old_signature",
                old                             ? old->signature
                : row->presence == PRESENCE_NEW ? NULL
                                                : row->function->signature);
    json_string(json, "module", row->module);
    json_string(json, "file", row->function->source.file);
    json_integer(json, "line", row->function->source.line);
    json_string(json, "presence", presence_names[row->presence]);
    json_string(json, "verdict", verdict_names[function_verdict(row)]);
    json_integer(json, "cause", amount_round(row->own));
    json_string(json, "cause_verdict", verdict_names[row->own_verdict]);
    write_origin(json, "called_from", is_call ? origin : NULL, row->origin.line);
    write_origin(json, "changed_at", is_call ? NULL : origin, row->origin.line);
    write_change(json, "self", comparison, &row->self);
    write_change(json, "total", comparison, &row->total);
    write_change(json, "calls", comparison, &row->calls);
    json_boolean(json, "counted", function_has_calls(row));
    json_boolean(json, "calls_are_lower_bounds", row->has_partial_calls);
    json_close(json, '}');
}

void export_diff_json(struct writer *out, const struct comparison *comparison,
                      const struct export_options *options)
{
    struct json json = {.out = out};
    size_t room = options->limit ? options->limit : SIZE_MAX;

    json_open(&json, NULL, '{');
    write_summary(&json, comparison);
    write_gates(&json, comparison);
    json_open(&json, "functions", '[');
    array_each(index, &comparison->ranking) {
        const struct compared_function *row = &comparison->functions.items[*index];

        if (room > 0 && is_large_enough(comparison, row, options)) {
            write_function(&json, comparison, row);
            room--;
        }
    }
    json_close(&json, ']');
    json_close(&json, '}');
}
