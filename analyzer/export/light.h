// What every format says about light mode: when to use it, and how to read its profiles.
#ifndef CPROF_EXPORT_LIGHT_H
#define CPROF_EXPORT_LIGHT_H

#include "analyzer/model/profile.h"

// For a report of stacks whose metric is calls.
#define PAIRS_LEGEND                                                                               \
    "Light mode counts pairs, not stacks: under [pairs] is each caller, then its callees."

// For a profile that lacks hooks.
#define UNCOUNTED_LEGEND                                                                           \
    "Not counted, as the program has no hooks. Building it with cprof-cc would add exact counts."

// The command that records a profile of timed calls again in light mode. NULL if none was timed,
// or if the profile has something that light mode cannot record. The caller frees it.
// Unless it has placeholders, such as ARGUMENTS, it sets `*is_exact`, which may be NULL.
char *light_mode_command(const struct profile *profile, bool *is_exact);

// The markers of light mode that hold time.
enum { LIGHT_MARKER_COUNT = 3 };

extern const struct light_marker {
    const char *name, *legend, *brief_legend;
} light_markers[LIGHT_MARKER_COUNT];

// Its index in `light_markers`, or NONE.
uint32_t light_marker_of(const struct function *function);

// Why the calls of a function that `is_uncounted` are a lower bound.
const char *partial_calls_legend(const struct profile *profile);

// The same, for a format that cannot mark them.
const char *partial_calls_note(const struct profile *profile);

#endif
