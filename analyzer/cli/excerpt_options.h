// The options that pick a part of a timeline: --since, --until and --call.
#ifndef CPROF_CLI_EXCERPT_OPTIONS_H
#define CPROF_CLI_EXCERPT_OPTIONS_H

#include "analyzer/cli/options.h"

extern const struct option_group excerpt_options;

// Once the format is chosen. `view` is NULL if that has none. A failure is bad usage.
bool excerpt_options_check(const struct options *options, const struct view *view,
                           struct error *error);

#endif
