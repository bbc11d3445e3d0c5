// What the flame graph's search reads. It covers every stack, so that the share which matches is
// right however many frames are too narrow or too deep to draw.
//
// <metadata id="names"> has two lines for each function or thread: its label, and its signature if
// that differs. <metadata id="stacks"> has a line for each stack, depth first: its depth, its
// name's number, and its total or those of a comparison's two sides. A stack is not listed if its
// function is already above it, since it adds nothing to any match; depths count listed stacks.
#ifndef CPROF_EXPORT_FLAMEGRAPH_INDEX_H
#define CPROF_EXPORT_FLAMEGRAPH_INDEX_H

#include "analyzer/export/flamegraph_frames.h"

// Returns, by node, its name's number; the root's is 0, which is empty. The caller frees it.
uint32_t *flamegraph_write_index(struct writer *out, const struct flamegraph *graph);

#endif
