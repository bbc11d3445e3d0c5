// The flame graph of one profile.
#include "analyzer/export/flamegraph_drawing.h"
#include "analyzer/export/format.h"
#include "analyzer/export/light.h"
#include "analyzer/views/summary.h"

// Hue tells modules apart, and a function keeps its shade wherever it appears. Blue is for waiting.
static void write_colour(struct writer *out, const struct function *function)
{
    static const unsigned hues[] = {14, 150, 70, 265, 310, 110};
    uint32_t hash = 0;

    for (const char *next = function->name; *next != '\0'; next++)
        hash = (hash + (unsigned char)*next) * UINT32_C(2654435761);
    write_format(out, "hsl(%u,%u%%,%u%%)", hues[function->module % COUNT_OF(hues)] + (hash >> 27),
                 function->module == 0 ? 92 : 55, 66 + (hash >> 16 & 0xff) % 12);
}

static bool shows_waiting(const struct profile *profile, uint32_t metric)
{
    return metric == METRIC_TIME && profile_has_metric(profile, METRIC_WAIT) &&
           sum_of_metric(profile, METRIC_WAIT) > 0;
}

static const char *note_on_marks(const struct profile *profile, uint32_t metric)
{
    if (metric_is_of_pairs(profile, metric))
        return PAIRS_LEGEND " > is a lower bound.";
    array_each(function, &profile->functions) {
        if (own_time_legend(function, metric))
            return own_time_legend(function, metric);
    }
    return NULL;
}

struct picture {
    const struct flamegraph *graph;
    bool is_light;
};

static void describe_stack(const void *context, uint32_t index, struct frame_look *look)
{
    const struct picture *picture = context;
    const struct flamegraph *graph = picture->graph;
    const struct stacks *stacks = graph->stacks;
    const struct profile *profile = stacks->profile;
    const struct stack *node = &stacks->nodes.items[index];
    enum unit unit = metric_at(profile, stacks->metric)->unit;
    const struct function *function =
        node->function == NONE ? NULL : &profile->functions.items[node->function];
    bool is_low =
        function && (own_time_legend(function, stacks->metric) ||
                     (function->is_uncounted && metric_is_of_pairs(profile, stacks->metric)));
    const char *mark = is_low ? ">" : "";
    int64_t calls = node->calls;

    write_format(&look->figures, "%s%s (%s)", mark, readable_in(unit, node->total).text,
                 readable_share(node->total, stacks->nodes.items[0].total).text);
    if (!function) {
        if (node->thread != NONE)
            write_thread_label(&look->label, profile, node->thread);
        return;
    }
    look->function = function;
    if (stacks->metric != METRIC_CALLS)
        write_format(&look->figures, ", self %s%s", mark, readable_in(unit, node->self).text);
    look->waiting = graph->shows_waiting ? amount_min(node->wait_ns, node->self) : 0;
    if (look->waiting > 0)
        write_format(&look->figures, " (%s%s waiting)", mark,
                     readable_in(unit, look->waiting).text);
    if (!function->is_uncounted && !picture->is_light)
        write_format(&look->figures, ", %s%s %s", function->is_throttled ? "at least " : "",
                     readable_count(calls).text, plural(calls, "call", "calls"));
    if (light_marker_of(function) != NONE)
        write_format(&look->figures, ". %s", light_markers[light_marker_of(function)].legend);
    if (function->module != NONE) {
        look->module = profile->modules.items[function->module].name;
        write_colour(&look->colour, function);
    }
}

void export_flamegraph(struct writer *out, const struct profile *profile,
                       const struct export_options *options)
{
    struct stacks stacks;
    struct picture picture = {.is_light = profile_is_light(profile)};
    char *caption = memory_format("Callees are below their callers, and width is %s.",
                                  profile_metric_label(profile, options->metric));
    struct flamegraph graph = {&stacks,
                               headline_of_profile(profile, options->metric, options->filters),
                               caption,
                               describe_stack,
                               &picture,
                               .shows_waiting = shows_waiting(profile, options->metric),
                               .note = note_on_marks(profile, options->metric)};

    picture.graph = &graph;
    stacks_build(&stacks, profile, options->metric,
                 (struct stack_options){.per_thread = options->per_thread});
    stacks_sort(&stacks);
    flamegraph_draw(out, &graph);

    stacks_free(&stacks);
    headline_free(&graph.headline);
    free(caption);
}
