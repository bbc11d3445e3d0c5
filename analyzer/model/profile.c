#include "analyzer/model/profile.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

void profile_init(struct profile *profile)
{
    *profile = (struct profile){.shortened = NONE, .pairs = NONE, .complete = true};
    for (size_t metric = 0; metric < known_metric_count; metric++)
        array_append(&profile->metrics, known_metrics[metric]);
}

void profile_free(struct profile *profile)
{
    for (int table = 0; table < TABLE_COUNT; table++)
        array_free(profile_rows(profile, table));
    for (uint32_t metric = 0; metric < MOST_METRICS; metric++)
        array_free(&profile->values[metric]);
    string_pool_free(&profile->strings);
    map_free(&profile->path_index);
    map_free(&profile->warning_index);
}

uint32_t profile_path(struct profile *profile, struct path path)
{
    return map_find_or_append(&profile->path_index, map_pair(path.parent, path.function), path.site,
                              &profile->paths, path);
}

void profile_drop_subtotals(struct profile *profile)
{
    profile->lacks_subtotals |= profile_is_pooled(profile);
    array_free(&profile->spreads);
    array_free(&profile->subtotals);
}

uint32_t profile_metric(const struct profile *profile, const char *name)
{
    array_each(metric, &profile->metrics) {
        if (strcmp(metric->name, name) == 0)
            return metric - profile->metrics.items;
    }
    return NONE;
}

// Writers use the name as a key or a heading, with no escaping.
uint32_t profile_add_metric(struct profile *profile, struct metric metric)
{
    uint32_t index = profile_metric(profile, metric.name);
    size_t size = strspn(metric.name, "abcdefghijklmnopqrstuvwxyz0123456789_");

    if (index != NONE && metric_at(profile, index)->unit != metric.unit)
        return NONE;
    if (index != NONE || profile->metrics.count == MOST_METRICS || size == 0 ||
        size > LONGEST_METRIC_NAME || metric.name[size] != '\0')
        return index;
    metric.name = intern(&profile->strings, metric.name);
    metric.summary = intern(&profile->strings, metric.summary);
    metric.advice = intern(&profile->strings, metric.advice);
    return array_append(&profile->metrics, metric);
}

void profile_add_value(struct profile *profile, uint32_t metric, size_t tally, int64_t value)
{
    if (value == 0)
        return;
    while (profile->values[metric].count <= tally)
        array_append(&profile->values[metric], 0);
    amount_add(&profile->values[metric].items[tally], value);
}

static const char *first_event(const struct profile *profile)
{
    array_each(process, &profile->processes) {
        if (process->event)
            return process->event;
    }
    return NULL;
}

struct signal_name signal_name(uint32_t signal)
{
    const char *abbreviation = signal < NSIG ? sigabbrev_np((int)signal) : NULL;
    struct signal_name name;

    if (abbreviation)
        snprintf(name.text, sizeof name.text, "SIG%s", abbreviation);
    else
        snprintf(name.text, sizeof name.text, "signal %u", signal);
    return name;
}

double profile_rooted_share(const struct profile *profile)
{
    double rooted = 0, cut = 0;

    array_each(thread, &profile->threads) {
        rooted += (double)thread->rooted_ns;
        cut += (double)thread->cut_ns;
    }
    return rooted + cut > 0 ? rooted / (rooted + cut) : -1;
}

bool process_has_time(const struct process *process)
{
    return process->timing != TIMING_NONE && !process->event;
}

// A sum over only some of the timed processes would pass for that of all.
static bool has_part_of_time(const struct profile *profile, uint32_t part)
{
    bool is_timed = false;

    array_each(process, &profile->processes) {
        if (!process_has_time(process))
            continue;
        if (!(process->probes & PROBE_CPU) ||
            (part == METRIC_WAIT && process->timing == TIMING_SAMPLES))
            return false;
        is_timed = true;
    }
    return is_timed;
}

bool profile_has_metric(const struct profile *profile, uint32_t metric)
{
    if (metric >= profile->metrics.count ||
        (profile->lacks_extremes && metric_at(profile, metric)->is_of_whole_run))
        return false;
    if (metric == METRIC_EVENTS)
        return first_event(profile) != NULL;
    if (metric == METRIC_CPU || metric == METRIC_WAIT)
        return has_part_of_time(profile, metric);
    array_each(process, &profile->processes) {
        if (metric == METRIC_TIME ? process_has_time(process)
                                  : process->probes & metric_at(profile, metric)->probe)
            return true;
    }
    return metric == METRIC_CALLS;
}

uint32_t profile_default_metric(const struct profile *profile)
{
    if (profile_has_metric(profile, METRIC_CPU))
        return METRIC_CPU;
    if (profile_has_metric(profile, METRIC_TIME))
        return METRIC_TIME;
    if (profile_has_metric(profile, METRIC_EVENTS))
        return METRIC_EVENTS;
    if (!profile_lacks_hooks(profile) || profile_probed_metrics(profile).count == 0)
        return METRIC_CALLS;
    return profile_metric(
        profile, profile_has_named_metric(profile, "alloc_bytes") ? "alloc_bytes" : "lock_wait_ns");
}

const char *profile_metric_label(const struct profile *profile, uint32_t metric)
{
    const char *event = metric == METRIC_EVENTS ? first_event(profile) : NULL;

    if (event_of_metric(metric))
        return known_metric_label(metric);
    return event ? event : metric_at(profile, metric)->name;
}

uint32_t profile_usual_metric(const struct profile *profile, uint32_t metric)
{
    if (!event_of_metric(metric) || !first_event(profile))
        return metric;
    array_each(process, &profile->processes) {
        if (process->event ? strcmp(process->event, known_metric_label(metric)) != 0
                           : process->probes & metric_at(profile, metric)->probe)
            return metric;
    }
    return METRIC_EVENTS;
}

uint32_t profile_named_metric(const struct profile *profile, uint32_t metric)
{
    const char *event = metric == METRIC_EVENTS ? first_event(profile) : NULL;
    uint32_t named = event ? known_metric_named(event, strlen(event)) : NONE;

    if (!event_of_metric(named))
        return metric;
    array_each(process, &profile->processes) {
        if (!process->event != !(process->probes & metric_at(profile, named)->probe))
            return metric;
    }
    return named;
}

bool profile_has_named_metric(const struct profile *profile, const char *name)
{
    return profile_has_metric(profile, profile_metric(profile, name));
}

static struct metric_list list_metrics(const struct profile *profile, bool only_probed)
{
    struct metric_list list = {0};

    for (uint32_t metric = 0; metric < profile->metrics.count; metric++) {
        if ((!only_probed || metric_at(profile, metric)->probe) &&
            profile_has_metric(profile, metric))
            list.items[list.count++] = metric;
    }
    return list;
}

struct metric_list profile_measured_metrics(const struct profile *profile)
{
    return list_metrics(profile, false);
}

struct metric_list profile_distinct_metrics(const struct profile *profile)
{
    struct metric_list measured = list_metrics(profile, false), list = {0};

    array_each(metric, &measured) {
        if (profile_usual_metric(profile, *metric) == *metric)
            list.items[list.count++] = *metric;
    }
    return list;
}

struct metric_list profile_probed_metrics(const struct profile *profile)
{
    return list_metrics(profile, true);
}

bool function_is_marker(const struct function *function, const char *name)
{
    return function->is_marker && strcmp(function->name, name) == 0;
}

bool function_is_nameless(const struct function *function)
{
    return strstr(function->name, "+0x") != NULL;
}

bool profile_has_topics(const struct profile *profile, uint32_t topics)
{
    array_each(process, &profile->processes) {
        if ((process->topics & topics) != topics)
            return false;
    }
    return true;
}

bool profile_has_ranks(const struct profile *profile)
{
    array_each(process, &profile->processes) {
        if (process->rank >= 0)
            return true;
    }
    return false;
}

bool profile_is_filtered(const struct profile *profile)
{
    array_each(process, &profile->processes) {
        if (process->is_filtered)
            return true;
    }
    return false;
}

bool profile_is_pooled(const struct profile *profile)
{
    array_each(thread, &profile->threads) {
        if (thread->pool != NONE)
            return true;
    }
    return false;
}

const struct process *profile_leading_process(const struct profile *profile)
{
    array_each(process, &profile->processes) {
        if (!process->lacks_hooks)
            return process;
    }
    return profile->processes.items;
}

bool profile_lacks_hooks(const struct profile *profile)
{
    return profile->processes.count != 0 && profile_leading_process(profile)->lacks_hooks;
}

bool profile_is_watching(const struct profile *profile)
{
    array_each(process, &profile->processes) {
        if (process->is_watching)
            return true;
    }
    return false;
}

bool profile_has_timing(const struct profile *profile, enum timing timing)
{
    bool lacks_hooks = profile_lacks_hooks(profile);

    array_each(process, &profile->processes) {
        if (process->timing == timing && process->lacks_hooks == lacks_hooks)
            return true;
    }
    return false;
}

uint32_t process_sampled_metric(const struct process *process)
{
    return process->event ? METRIC_EVENTS : METRIC_TIME;
}

void profile_warn(struct profile *profile, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = memory_format_list(format, arguments);
    va_end(arguments);

    const char *warning = intern(&profile->strings, text);
    map_find_or_append(&profile->warning_index, (uintptr_t)warning, 0, &profile->warnings, warning);
    free(text);
}

void profile_warn_of_topic(struct profile *profile, enum topic topic, bool is_loss, char *text)
{
    array_append(&profile->topic_warnings,
                 (struct topic_warning){topic, intern(&profile->strings, text), is_loss});
    free(text);
}
