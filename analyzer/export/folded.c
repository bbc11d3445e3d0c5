// "main;parse;lex SELF" for each stack that has some of the metric to itself.
#include "analyzer/encode/escape.h"
#include "analyzer/export/format.h"
#include "analyzer/model/labels.h"
#include "analyzer/views/stacks.h"

static void write_frame(struct writer *line, const struct profile *profile,
                        const struct stack *node)
{
    if (node->function != NONE) {
        write_folded_frame(line, function_label(&profile->functions.items[node->function]));
        return;
    }

    struct writer label = {0};

    write_thread_label(&label, profile, node->thread);
    write_folded_frame(line, writer_text(&label));
    writer_finish(&label);
}

void export_folded(struct writer *out, const struct profile *profile,
                   const struct export_options *options)
{
    struct stacks stacks;
    struct stack_walk walk = {0};
    struct writer line = {0};
    ARRAY(size_t) line_sizes = {0}; // before each open frame was added

    stacks_build(&stacks, profile, options->metric,
                 (struct stack_options){.per_thread = options->per_thread});
    stacks_sort(&stacks);
    while (stacks_step(&stacks, &walk) && walk.node != 0 && !out->error) {
        const struct stack *node = &stacks.nodes.items[walk.node];

        if (walk.leaving) {
            writer_cut(&line, line_sizes.items[--line_sizes.count]);
            continue;
        }
        array_append(&line_sizes, line.bytes.count);
        if (walk.depth > 1)
            write_character(&line, ';');
        write_frame(&line, profile, node);
        if (node->self > 0) {
            write_bytes(out, line.bytes.items, line.bytes.count);
            write_character(out, ' ');
            write_integer(out, node->self);
            write_character(out, '\n');
        }
    }
    array_free(&line_sizes);
    writer_finish(&line);
    stacks_free(&stacks);
}
