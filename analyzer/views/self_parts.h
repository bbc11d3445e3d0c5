// A profile's self values, split by the lines on which samples and probes found them.
#ifndef CPROF_VIEWS_SELF_PARTS_H
#define CPROF_VIEWS_SELF_PARTS_H

#include "analyzer/model/profile.h"

struct self_part {
    uint32_t thread, path;
    uint32_t site; // which leads out to the path's function; NONE for what no hit placed
    struct amounts amounts;
};

// Goes thread by thread. No part is all zeros, and a tally's parts add up to its values exactly.
void visit_self_parts(const struct profile *profile,
                      void (*visit)(void *context, const struct self_part *part), void *context);

#endif
