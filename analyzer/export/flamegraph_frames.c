#include "analyzer/export/flamegraph_frames.h"

#include "analyzer/model/labels.h"

struct frame_look frame_look_of(const struct flamegraph *graph, uint32_t node)
{
    struct frame_look look = {0};

    graph->describe(graph->context, node, &look);
    if (look.function)
        write_string(&look.label, function_short_label(look.function));
    else if (look.label.bytes.count == 0)
        write_string(&look.label, "all");
    return look;
}

void frame_look_free(struct frame_look *look)
{
    writer_finish(&look->label);
    writer_finish(&look->figures);
    writer_finish(&look->colour);
}
