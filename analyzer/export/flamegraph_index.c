#include "analyzer/export/flamegraph_index.h"

#include "analyzer/encode/escape.h"

#include <math.h>
#include <string.h>

// libxml2 refuses a text of over 10 MB, so a comment divides it after this many entries.
enum { ENTRIES_IN_A_TEXT = 256 };

static void end_entry(struct writer *out, size_t *count)
{
    write_string(out, ++*count % ENTRIES_IN_A_TEXT == 0 ? "\n<!---->" : "\n");
}

static void write_name(struct writer *out, const struct flamegraph *graph, uint32_t node)
{
    struct frame_look look = frame_look_of(graph, node);
    const struct function *function = look.function;
    const char *label = writer_text(&look.label);

    // The root of the pairs holds every call, so a match with it would tell nothing.
    if (!function || !function_is_marker(function, "[pairs]"))
        write_xml(out, label);
    write_character(out, '\n');
    if (function && function->signature && strcmp(function->signature, label) != 0)
        write_xml(out, function->signature);
    frame_look_free(&look);
}

static uint32_t *write_names(struct writer *out, const struct flamegraph *graph, size_t *count)
{
    const struct stacks *stacks = graph->stacks;
    uint32_t *name_of_node = memory_allocate(stacks->nodes.count, sizeof *name_of_node);
    ARRAY(uint32_t) name_of_function = {0};

    write_string(out, "<metadata id=\"names\">\n");
    end_entry(out, count);
    for (uint32_t node = 1; node < stacks->nodes.count; node++) {
        uint32_t function = stacks->nodes.items[node].function, name_of_thread = 0;

        if (stacks->nodes.items[node].total == 0)
            continue;
        while (function != NONE && name_of_function.count <= function)
            array_append(&name_of_function, 0);

        uint32_t *name = function == NONE ? &name_of_thread : &name_of_function.items[function];

        if (*name == 0) {
            *name = *count;
            write_name(out, graph, node);
            end_entry(out, count);
        }
        name_of_node[node] = *name;
    }
    write_string(out, "</metadata>\n");
    array_free(&name_of_function);
    return name_of_node;
}

// To three places. printf would take a fifth of the time of a large comparison.
static void write_mean(struct writer *out, double mean)
{
    bool is_whole = mean == floor(mean);

    write_integer(out, amount_round(is_whole ? mean : 1000 * mean));
    write_string(out, is_whole ? "" : "e-3");
}

static void write_stack(struct writer *out, const struct flamegraph *graph, uint32_t node,
                        uint32_t depth, uint32_t name)
{
    write_integer(out, depth);
    write_character(out, ' ');
    write_integer(out, name);
    for (unsigned side = 0; side < (graph->total_of_side ? 2 : 1); side++) {
        write_character(out, ' ');
        if (graph->total_of_side)
            write_mean(out, graph->total_of_side(graph->context, node, side));
        else
            write_integer(out, graph->stacks->nodes.items[node].total);
    }
}

uint32_t *flamegraph_write_index(struct writer *out, const struct flamegraph *graph)
{
    size_t names = 0, stacks = 0;
    uint32_t *name_of = write_names(out, graph, &names);
    uint32_t *activations = memory_allocate(names, sizeof *activations);
    uint32_t depth = 0;
    struct stack_walk walk = {0};

    write_string(out, "<metadata id=\"stacks\">");
    do {
        uint32_t name = name_of[walk.node];

        if (walk.leaving) {
            depth -= --activations[name] == 0;
        } else if (walk.node != 0 && name == 0) {
            walk.leaving = true;
        } else if (activations[name]++ == 0) {
            write_stack(out, graph, walk.node, depth++, name);
            end_entry(out, &stacks);
        }
    } while (stacks_step(graph->stacks, &walk));
    write_string(out, "</metadata>\n");
    free(activations);
    return name_of;
}
