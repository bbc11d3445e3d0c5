// Scripts rely on these keys: more may be added, but none renamed or removed. Null is for what was
// not measured.
#include "analyzer/export/format.h"
#include "analyzer/export/json_parts.h"
#include "analyzer/model/labels.h"
#include "analyzer/views/callers.h"
#include "analyzer/views/lines.h"
#include "analyzer/views/ratios.h"
#include "analyzer/views/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { JSON_VERSION = 1 };

// A key for each of the probes' metrics that the profile has: its name after `prefix`.
static void write_probed(struct json *json, const struct profile *profile,
                         const struct metric_list *probed, const char *prefix,
                         const int64_t *values)
{
    char key[sizeof "total_" + LONGEST_METRIC_NAME];

    array_each(metric, probed) {
        stpcpy(stpcpy(key, prefix), metric_at(profile, *metric)->name);
        json_integer(json, key, values[*metric]);
    }
}

// Which parts of time a profile has.
struct parts {
    bool has_cpu, has_wait;
};

static struct parts parts_of(const struct profile *profile)
{
    return (struct parts){profile_has_metric(profile, METRIC_CPU),
                          profile_has_metric(profile, METRIC_WAIT)};
}

static void write_total_parts(struct json *json, struct parts parts, int64_t cpu_ns,
                              int64_t wait_ns)
{
    json_optional(json, "total_cpu_ns", parts.has_cpu, cpu_ns);
    json_optional(json, "total_wait_ns", parts.has_wait, wait_ns);
}

// A call table has time and one more metric: events, unless a probe's was asked for.
static void write_call_total(struct json *json, const struct profile *profile, struct parts parts,
                             const struct call_table *calls, const struct call_row *row)
{
    char key[sizeof "total_" + LONGEST_METRIC_NAME];

    write_total_parts(json, parts, row->cpu_ns, row->wait_ns);
    stpcpy(stpcpy(key, "total_"), metric_at(profile, calls->metric)->name);
    json_integer(json, key, row->total);
}

static void write_summary(struct json *json, const struct profile *profile)
{
    struct summary summary = summarize(profile);
    struct sampling_summary timed = summarize_sampling(profile, METRIC_TIME);
    struct metric_list probed = profile_probed_metrics(profile);
    struct parts parts = parts_of(profile);
    struct metric_list measured = profile_measured_metrics(profile);
    double rooted_share = profile_rooted_share(profile);
    struct ratios ratios = ratios_of(profile);
    struct amounts sums = {0};

    array_each(metric, &probed)
        sums.values[*metric] = sum_of_metric(profile, *metric);
    json_integer(json, "version", JSON_VERSION);
    json_boolean(json, "complete", profile->complete);
    json_integer(json, "total_ns", summary.total_ns);
    write_total_parts(json, parts, summary.total_cpu_ns, summary.total_wait_ns);
    json_optional(json, "preempted_ns", parts.has_wait, summary.preempted_ns);
    json_integer(json, "wall_ns", summary.wall_ns);
    json_integer(json, "cpu_ns", summary.cpu_ns);
    json_integer(json, "overhead_ns", summary.overhead_ns);
    json_integer(json, "outside_cpu_ns", summary.outside_cpu_ns);
    json_integer(json, "calls", summary.calls);
    json_integer(json, "library_calls", summary.partial_calls);
    json_boolean(json, "calls_are_lower_bound", profile->lacks_some_calls);
    json_integer(json, "dropped_calls", summary.dropped_calls);
    json_string(json, "clock", summary.clock);
    json_string(json, "timing", summary.timing);
    json_string(json, "event", summary.event);
    json_integer(json, "total_events", summary.total_events);
    json_integer(json, "samples",
                 amount_sum(timed.samples, summarize_sampling(profile, METRIC_EVENTS).samples));
    json_integer(json, "unseen_ns", timed.unseen_ns);
    json_number(json, "rooted_share", rooted_share < 0 ? NAN : rooted_share);
    json_string(json, "span", profile->span);
    json_boolean(json, "paused", summary.was_paused);
    write_probed(json, profile, &probed, "", sums.values);
    array_each(ratio, &ratios) {
        if (ratio->whole != METRIC_CALLS)
            json_number(json, ratio->key, ratio_value(ratio, sums.values));
    }
    json_open(json, "metrics", '[');
    array_each(metric, &measured)
        json_string(json, NULL, metric_at(profile, *metric)->name);
    json_close(json, ']');
    json_open(json, "warnings", '[');
    array_each(warning, &profile->warnings)
        json_string(json, NULL, *warning);
    json_close(json, ']');
}

static void write_process(struct json *json, const struct process *process)
{
    char run[17];

    snprintf(run, sizeof run, "%016" PRIx64, process->run_id);
    json_integer(json, "pid", process->pid);
    json_integer(json, "parent_pid", process->parent_pid);
    json_string(json, "command", process->command);
    json_string(json, "ending", ending_names[process->ending]);
    json_optional(json, "exit_status", process->has_exit_status, process->exit_status);
    json_optional(json, "signal", process->signal != 0, process->signal);
    json_string(json, "host", process->host);
    json_optional(json, "rank", process->rank >= 0, process->rank);
    json_string(json, "run", run);
    json_string(json, "trace", process->trace);
    json_string(json, "clock", process->clock);
    json_string(json, "timing", timing_names[process->timing]);
    json_string(json, "event", process->event);
    json_integer(json, "sample_hz", process->sample_hz);
    json_boolean(json, "filtered", process->is_filtered);
    json_integer(json, "start_unix_ns", process->start_unix_ns);
    json_integer(json, "wall_ns", process->wall_ns);
    json_integer(json, "paused_ns", process->paused_ns);
    json_boolean(json, "snapshot", process->is_snapshot);
    json_boolean(json, "hooks", !process->lacks_hooks);
    json_integer(json, "others", process->others);
    json_integer(json, "dropped_calls", process->dropped_calls);
}

static void write_processes(struct json *json, const struct profile *profile)
{
    json_open(json, "processes", '[');
    array_each(process, &profile->processes) {
        json_open(json, NULL, '{');
        json_integer(json, "id", process - profile->processes.items);
        write_process(json, process);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_threads(struct json *json, const struct profile *profile)
{
    bool has_subtotals = !profile->lacks_subtotals;
    struct amounts *totals = total_by_thread(profile);
    struct metric_list probed = profile_probed_metrics(profile);
    struct parts parts = parts_of(profile);

    json_open(json, "threads", '[');
    for (size_t index = 0; index < profile->threads.count; index++) {
        const struct thread *thread = &profile->threads.items[index];

        json_open(json, NULL, '{');
        json_integer(json, "id", index);
        json_integer(json, "process", thread->process);
        json_integer(json, "tid", thread->tid);
        json_string(json, "name", thread->name);
        json_integer(json, "counted_in", thread_holder(profile, index));
        json_optional(json, "calls", has_subtotals, totals[index].values[METRIC_CALLS]);
        json_optional(json, "total_ns", has_subtotals, totals[index].values[METRIC_TIME]);
        write_total_parts(json, has_subtotals ? parts : (struct parts){0},
                          totals[index].values[METRIC_CPU], totals[index].values[METRIC_WAIT]);
        json_optional(json, "preempted_ns", parts.has_wait, thread->preempted_ns);
        json_integer(json, "outside_ns", thread->outside_ns);
        json_integer(json, "outside_cpu_ns", thread->outside_cpu_ns);
        json_integer(json, "overhead_ns", thread->overhead_ns);
        json_integer(json, "wall_ns", thread->wall_ns);
        json_integer(json, "cpu_ns", thread->cpu_ns);
        json_optional(json, "total_events", has_subtotals, totals[index].values[METRIC_EVENTS]);
        json_string(json, "sampler",
                    thread->sampler == SAMPLER_NONE ? NULL : sampler_names[thread->sampler]);
        json_integer(json, "samples", thread->samples);
        json_integer(json, "unseen_ns", thread->unseen_ns);
        json_boolean(json, "paused", thread->was_paused);
        json_integer(json, "paused_ns", thread->paused_ns);
        array_each(metric, &probed)
            json_optional(json, metric_at(profile, *metric)->name, has_subtotals,
                          totals[index].values[*metric]);
        json_close(json, '}');
    }
    json_close(json, ']');
    free(totals);
}

static void write_modules(struct json *json, const struct profile *profile)
{
    json_open(json, "modules", '[');
    array_each(mapping, &profile->mappings) {
        const struct module *module = &profile->modules.items[mapping->module];

        json_open(json, NULL, '{');
        json_integer(json, "process", mapping->process);
        json_string(json, "name", module->name);
        json_string(json, "path", module->path);
        json_string(json, "build_id", module->build_id);
        json_address(json, "load_address", mapping->start);
        json_address(json, "end_address", mapping->end);
        json_address(json, "load_bias", mapping->load_bias);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_lead(struct json *json, const struct profile *profile,
                       const struct function_table *functions, struct lead lead)
{
    if (lead.value == 0)
        return;
    json_open(json, "own_line", '{');
    json_integer(json, "function", functions->row_of[lead.line.function]);
    json_site(json, profile, lead.line.site);
    json_integer(json, "value", lead.value);
    json_close(json, '}');
}

static void write_functions(struct json *json, const struct profile *profile,
                            const struct function_table *functions, uint32_t metric)
{
    struct metric_list probed = profile_probed_metrics(profile);
    struct ratios ratios = ratios_of(profile);
    struct parts parts = parts_of(profile);
    struct own_lines lines = own_lines_of(profile);
    struct lead *leads = leads_of(&lines, metric);

    json_open(json, "functions", '[');
    for (size_t id = 0; id < functions->count; id++) {
        const struct function_row *row = &functions->rows[id];

        json_open(json, NULL, '{');
        json_integer(json, "id", id);
        json_string(json, "name", row->function->name);
        json_string(json, "label", function_short_label(row->function));
        json_string(json, "symbol", row->function->symbol);
        json_string(json, "signature", row->function->signature);
        json_source(json, profile, row->function->module, row->function->source);
        json_integer(json, "calls", row->calls);
        json_integer(json, "self_ns", row->self[METRIC_TIME]);
        json_integer(json, "total_ns", row->total[METRIC_TIME]);
        json_optional(json, "self_cpu_ns", parts.has_cpu, row->self[METRIC_CPU]);
        json_optional(json, "self_wait_ns", parts.has_wait, row->self[METRIC_WAIT]);
        write_total_parts(json, parts, row->total[METRIC_CPU], row->total[METRIC_WAIT]);
        json_optional(json, "min_ns", !profile->lacks_extremes, row->min_ns);
        json_integer(json, "mean_ns", row->mean_ns);
        json_optional(json, "max_ns", !profile->lacks_extremes, row->max_ns);
        json_integer(json, "doubt_ns", row->doubt_ns);
        json_boolean(json, "total_is_lower_bound", row->total_is_lower_bound);
        json_boolean(json, "durations_are_lower_bounds", row->durations_are_lower_bounds);
        json_integer(json, "self_events", row->self[METRIC_EVENTS]);
        json_integer(json, "total_events", row->total[METRIC_EVENTS]);
        json_boolean(json, "counted", !row->function->is_uncounted);
        json_boolean(json, "inlined", row->function->is_inlined);
        json_boolean(json, "throttled", row->function->is_throttled);
        json_boolean(json, "jumps_out", row->function->jumps_out);
        json_string(json, "kind", function_kind_names[row->function->kind]);
        write_probed(json, profile, &probed, "", row->self);
        write_probed(json, profile, &probed, "total_", row->total);
        array_each(ratio, &ratios)
            json_number(json, ratio->key, ratio_of_function(ratio, row->function, row->self));
        write_lead(json, profile, functions, leads[row->function - profile->functions.items]);
        json_close(json, '}');
    }
    json_close(json, ']');
    free(leads);
    own_lines_free(&lines);
}

static void write_call_site(struct json *json, const struct profile *profile, struct parts parts,
                            const struct call_table *calls, const struct call_row *row)
{
    json_open(json, NULL, '{');
    json_site(json, profile, row->site);
    json_integer(json, "calls", row->calls);
    json_integer(json, "total_ns", row->total_ns);
    json_optional(json, "min_ns", !profile->lacks_extremes, row->min_ns);
    json_integer(json, "mean_ns", row->mean_ns);
    json_optional(json, "max_ns", !profile->lacks_extremes, row->max_ns);
    write_call_total(json, profile, parts, calls, row);
    json_close(json, '}');
}

static void write_edges(struct json *json, const struct profile *profile,
                        const struct function_table *functions, uint32_t metric)
{
    struct parts parts = parts_of(profile);
    struct call_table calls = call_table_of(
        profile, functions, metric_at(profile, metric)->probe ? metric : METRIC_EVENTS);

    json_open(json, "edges", '[');
    for (size_t next = 0; next < calls.rows.count && !json->out->error;) {
        struct call_row pair;
        size_t end = next + call_table_pair(&calls, functions, next, &pair);

        json_open(json, NULL, '{');
        json_optional(json, "caller", pair.caller != NONE, pair.caller);
        json_integer(json, "callee", pair.callee);
        json_integer(json, "calls", pair.calls);
        json_integer(json, "total_ns", pair.total_ns);
        write_call_total(json, profile, parts, &calls, &pair);
        json_open(json, "call_sites", '[');
        for (; next < end; next++)
            write_call_site(json, profile, parts, &calls, &calls.rows.items[next]);
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
    call_table_free(&calls);
}

static void write_lines(struct json *json, const struct profile *profile,
                        const struct function_table *functions, uint32_t metric)
{
    struct metric_list probed = profile_probed_metrics(profile);
    struct hot_lines lines = hot_lines_of(profile, metric, SORT_SELF);

    json_open(json, "lines", '[');
    array_each(row, &lines.rows) {
        json_open(json, NULL, '{');
        json_integer(json, "function", functions->row_of[row->function]);
        json_string(json, "file", row->source.file);
        json_integer(json, "line", row->source.line);
        json_integer(json, "self_ns", row->self[METRIC_TIME]);
        json_integer(json, "self_events", row->self[METRIC_EVENTS]);
        write_probed(json, profile, &probed, "", row->self);
        json_close(json, '}');
    }
    json_close(json, ']');
    array_free(&lines.rows);
}

void export_json(struct writer *out, const struct profile *profile,
                 const struct export_options *options)
{
    struct json json = {.out = out};
    struct function_table functions = function_table_of(profile);

    function_table_sort(&functions, profile, options->metric, SORT_SELF);
    json_open(&json, NULL, '{');
    write_summary(&json, profile);
    write_processes(&json, profile);
    write_threads(&json, profile);
    write_modules(&json, profile);
    write_functions(&json, profile, &functions, options->metric);
    write_edges(&json, profile, &functions, options->metric);
    write_lines(&json, profile, &functions, options->metric);
    json_locks(&json, profile, &functions);
    json_gauges(&json, profile);
    json_ranks(&json, profile, &functions, options->metric);
    json_close(&json, '}');
    function_table_free(&functions);
}
