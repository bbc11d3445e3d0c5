// What a flame graph is drawn from: a tree, and what each of its frames says.
#ifndef CPROF_EXPORT_FLAMEGRAPH_FRAMES_H
#define CPROF_EXPORT_FLAMEGRAPH_FRAMES_H

#include "analyzer/base/writer.h"
#include "analyzer/export/headline.h"
#include "analyzer/views/stacks.h"

// Its text is raw, and its writers start empty.
struct frame_look {
    const struct function *function; // or NULL
    const char *module;              // or NULL
    struct writer label;             // for a frame with no function; "all" if left empty
    struct writer figures;           // one line
    struct writer colour;            // in CSS; grey if left empty
    int64_t waiting;                 // the part of its self value that is drawn as waiting
};

struct flamegraph {
    const struct stacks *stacks; // only the nodes' links, functions and totals are read
    struct headline headline;
    const char *caption; // how to read the picture
    void (*describe)(const void *context, uint32_t node, struct frame_look *look);
    const void *context;
    bool shows_waiting; // so the legend has its colour
    const char *note;   // for the legend, or NULL
    // In a comparison, the old side is 0 and the new side 1. NULL for one profile.
    double (*total_of_side)(const void *context, uint32_t node, unsigned side);
};

// Its label is filled in.
struct frame_look frame_look_of(const struct flamegraph *graph, uint32_t node);
void frame_look_free(struct frame_look *look);

#endif
