// The flame graph of one profile.
#include "analyzer/export/flamegraph_drawing.h"
#include "analyzer/export/format.h"

// Hue tells modules apart, and a function keeps its shade wherever it appears.
static void write_colour(struct writer *out, const struct function *function)
{
    static const unsigned hues[] = {14, 185, 85, 255, 310, 140};
    uint32_t hash = 0;

    for (const char *next = function->name; *next != '\0'; next++)
        hash = (hash + (unsigned char)*next) * UINT32_C(2654435761);
    write_format(out, "hsl(%u,%u%%,%u%%)", hues[function->module % COUNT_OF(hues)] + (hash >> 27),
                 function->module == 0 ? 92 : 55, 66 + (hash >> 16 & 0xff) % 12);
}

static void describe_stack(const void *context, uint32_t index, struct frame_look *look)
{
    const struct stacks *stacks = context;
    const struct profile *profile = stacks->profile;
    const struct stack *node = &stacks->nodes.items[index];
    const struct metric_kind *metric = &metrics[stacks->metric];
    int64_t calls = node->calls;

    write_format(&look->figures, "%s (%s)", metric->readable(node->total).text,
                 readable_share(node->total, stacks->nodes.items[0].total).text);
    if (node->function == NONE) {
        if (node->thread != NONE)
            write_thread_label(&look->label, profile, node->thread);
        return;
    }

    const struct function *function = &profile->functions.items[node->function];

    look->function = function;
    if (stacks->metric != METRIC_CALLS)
        write_format(&look->figures, ", self %s", metric->readable(node->self).text);
    if (!function->is_uncounted)
        write_format(&look->figures, ", %s%s %s", function->is_throttled ? "at least " : "",
                     readable_count(calls).text, plural(calls, "call", "calls"));
    if (function->module != NONE) {
        look->module = profile->modules.items[function->module].name;
        write_colour(&look->colour, function);
    }
}

void export_flamegraph(struct writer *out, const struct profile *profile,
                       const struct export_options *options)
{
    struct stacks stacks;
    char *caption = memory_format("Callees are below their callers, and width is %s.",
                                  profile_metric_label(profile, options->metric));
    struct flamegraph graph = {&stacks,
                               headline_of_profile(profile, options->metric, options->filters),
                               caption, describe_stack, &stacks};

    stacks_build(&stacks, profile, options->metric,
                 (struct stack_options){.per_thread = options->per_thread});
    stacks_sort(&stacks);
    flamegraph_draw(out, &graph);

    stacks_free(&stacks);
    headline_free(&graph.headline);
    free(caption);
}
