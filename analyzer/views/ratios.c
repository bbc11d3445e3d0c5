#include "analyzer/views/ratios.h"

#include "analyzer/views/summary.h"

#include <math.h>
#include <stdio.h>

// Chance moves a count of this many by about a tenth.
enum { FEWEST_SAMPLES = 100 };

#define PAIR(one, other)                                                                           \
    .part = METRIC_OF_EVENT(TRACE_EVENT_##one), METRIC_OF_EVENT(TRACE_EVENT_##other)

static const struct ratio between_events[] = {
    {PAIR(INSTRUCTIONS, CYCLES), "instructions_per_cycle", "IPC", "instructions per cycle"},
    {PAIR(CACHE_MISSES, CACHE_REFERENCES), "cache_misses_per_reference", "Miss rate",
     "of cache references miss", true},
    {PAIR(BRANCH_MISSES, BRANCHES), "branch_misses_per_branch", "Mispredicted",
     "of branches are mispredicted", true},
};

static bool all_have(const struct profile *profile, uint32_t metric)
{
    uint32_t probe = metric_at(profile, metric)->probe;

    array_each(process, &profile->processes) {
        if ((process->probes & probe) != probe)
            return false;
    }
    return profile_has_metric(profile, metric);
}

// The kernel's events are all taken, so any count of them is exact.
static double least_value(const struct profile *profile, uint32_t metric)
{
    if (metric == METRIC_CALLS || event_of_metric(metric) < TRACE_EVENT_CYCLES)
        return 0;
    return FEWEST_SAMPLES * fmax(summarize_sampling(profile, metric).mean_weight, 1);
}

static void offer(struct ratios *ratios, const struct profile *profile, struct ratio ratio)
{
    if (!all_have(profile, ratio.part) || !all_have(profile, ratio.whole))
        return;
    ratio.least_part = least_value(profile, ratio.part);
    ratio.least_whole = least_value(profile, ratio.whole);
    ratios->items[ratios->count++] = ratio;
}

struct ratios ratios_of(const struct profile *profile)
{
    struct ratios ratios = {0};

    for (size_t index = 0; index < COUNT_OF(between_events); index++)
        offer(&ratios, profile, between_events[index]);
    for (uint32_t event = 1; event < TRACE_EVENT_LIMIT && !profile->lacks_some_calls; event++) {
        struct ratio ratio = {metric_of_event(event), METRIC_CALLS, .heading = "Self/call"};

        snprintf(ratio.key, sizeof ratio.key, "%s_per_call", metric_at(profile, ratio.part)->name);
        offer(&ratios, profile, ratio);
    }
    return ratios;
}

double ratio_value(const struct ratio *ratio, const int64_t *values)
{
    double part = (double)values[ratio->part], whole = (double)values[ratio->whole];

    if (whole <= 0 || part < ratio->least_part || whole < ratio->least_whole)
        return NAN;
    return part / whole;
}

double ratio_of_function(const struct ratio *ratio, const struct function *function,
                         const int64_t *self)
{
    bool lacks_calls = function->is_uncounted || function->is_throttled || function->is_marker;

    return ratio->whole == METRIC_CALLS && lacks_calls ? NAN : ratio_value(ratio, self);
}

struct readable readable_ratio_value(const struct ratio *ratio, double value)
{
    struct readable readable = {""};

    if (isnan(value))
        return readable;
    if (ratio->is_share)
        snprintf(readable.text, sizeof readable.text, "%.1f%%", 100 * value);
    else if (value >= 100 || value == 0)
        readable = readable_count(amount_round(value));
    else
        snprintf(readable.text, sizeof readable.text, value < 0.01 ? "%.1g" : "%.2f", value);
    return readable;
}
