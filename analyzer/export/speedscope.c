// speedscope's JSON. Stacks are written as frames that open and close, which takes room in
// proportion to the paths however deep they are. Their order is by name, not by time.
#include "analyzer/encode/json_writer.h"
#include "analyzer/export/format.h"
#include "analyzer/export/labels.h"
#include "analyzer/views/stacks.h"
#include "analyzer/views/summary.h"

#include <string.h>

// The function that is no frame, or NONE.
static uint32_t omitted_function(const struct stacks *stacks)
{
    return stacks->metric == METRIC_CALLS ? NONE : stacks->profile->pairs;
}

static void write_frames(struct json *json, const struct stacks *stacks, struct labels *labels)
{
    const struct profile *profile = stacks->profile;

    json_open(json, "shared", '{');
    json_open(json, "frames", '[');
    for (size_t index = 0; index < profile->functions.count; index++) {
        struct source source = profile->functions.items[index].source;

        if (index == omitted_function(stacks))
            continue;
        json_open(json, NULL, '{');
        json_string(json, "name", labels->functions[index]);
        if (source.file) {
            json_string(json, "file", label_of(labels, source.file));
            json_integer(json, "line", source.line);
        }
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

// Of all below `root`.
static void write_events(struct json *json, const struct stacks *stacks, uint32_t root)
{
    struct stack_walk walk = {.node = root};
    int64_t position = 0;

    json_open(json, "events", '[');
    while (stacks_step(stacks, &walk) && walk.node != root) {
        const struct stack *node = &stacks->nodes.items[walk.node];

        if (node->total == 0) {
            walk.leaving = true;
            continue;
        }
        if (walk.leaving)
            amount_add(&position, node->self);
        json_open(json, NULL, '{');
        json_string(json, "type", walk.leaving ? "C" : "O");
        json_integer(json, "frame", node->function - (node->function > omitted_function(stacks)));
        json_integer(json, "at", position);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_profile(struct json *json, const struct stacks *stacks, uint32_t root,
                          struct labels *labels)
{
    const struct stack *node = &stacks->nodes.items[root];
    const char *unit = unit_names[metric_at(stacks->profile, stacks->metric)->unit];
    struct writer name = {0};

    if (node->thread == NONE)
        write_string(&name, "all threads");
    else
        write_thread_label(&name, stacks->profile, node->thread);
    write_format(&name, ": %s", profile_metric_label(stacks->profile, stacks->metric));
    if (metric_is_of_pairs(stacks->profile, stacks->metric))
        write_string(&name, " of pairs");

    json_open(json, NULL, '{');
    json_string(json, "type", "evented");
    json_string(json, "name", label_of(labels, writer_text(&name)));
    json_string(json, "unit", strcmp(unit, "count") == 0 ? "none" : unit);
    json_integer(json, "startValue", 0);
    json_integer(json, "endValue", node->total);
    write_events(json, stacks, root);
    json_close(json, '}');
    writer_finish(&name);
}

void export_speedscope(struct writer *out, const struct profile *profile,
                       const struct export_options *options)
{
    struct json json = {.out = out};
    struct labels labels;
    struct stacks stacks;

    labels_build(&labels, profile, options->full_names);
    stacks_build(&stacks, profile, options->metric,
                 (struct stack_options){.per_thread = options->per_thread});
    stacks_sort(&stacks);

    json_open(&json, NULL, '{');
    json_string(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_string(&json, "exporter", "cprof " CPROF_VERSION);
    json_string(&json, "name", label_of(&labels, summarize(profile).command));
    write_frames(&json, &stacks, &labels);
    json_open(&json, "profiles", '[');
    for (uint32_t root = options->per_thread ? stacks.nodes.items[0].child : 0; root != NONE;
         root = stacks.nodes.items[root].sibling)
        write_profile(&json, &stacks, root, &labels);
    json_close(&json, ']');
    json_close(&json, '}');

    stacks_free(&stacks);
    labels_free(&labels);
}
