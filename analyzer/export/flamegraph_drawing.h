// Draws a tree as a flame graph in SVG, with its root at the top. What the frames say, and their
// colours, are the caller's business.
#ifndef CPROF_EXPORT_FLAMEGRAPH_DRAWING_H
#define CPROF_EXPORT_FLAMEGRAPH_DRAWING_H

#include "analyzer/export/flamegraph_frames.h"

void flamegraph_draw(struct writer *out, const struct flamegraph *graph);

#endif
