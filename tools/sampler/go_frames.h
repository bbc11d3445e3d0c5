// Go's own compiler writes no .eh_frame. Its runtime has a table of functions, which stripping
// leaves, and which gives each frame's size. This reads that of Go 1.18 and later.
#ifndef CPROF_SAMPLER_GO_FRAMES_H
#define CPROF_SAMPLER_GO_FRAMES_H

#include "runtime/code/frame_rules.h"

#include <stdbool.h>

// All zeros is none. The bytes are not trusted.
struct go_table {
    const uint8_t *bytes; // .gopclntab
    size_t size;
    uint64_t text; // the ELF address of .text
};

// For an ELF address, as is the rule's `function`. False if it is in no Go function.
bool go_frame_rule(const struct go_table *table, uint64_t address, struct frame_rule *rule);

#endif
