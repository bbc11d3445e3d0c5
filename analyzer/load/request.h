// What a loader is asked for.
#ifndef CPROF_LOAD_REQUEST_H
#define CPROF_LOAD_REQUEST_H

#include "analyzer/timeline/timeline.h"

struct load_request {
    const char *const *traces; // files and directories; at least one
    size_t trace_count;
    const char *const *symbol_directories;
    size_t symbol_directory_count;
    const char *from, *to; // snapshots, as for inputs_choose_span
    // Makes the tables of all topics, and leaves out the warnings that depend on which processes
    // are read together.
    bool is_for_pack;
    bool keeps_ranks_apart; // however many there are, unless a pack has pooled them: see pool.h
    const struct profile *metrics_like; // whose metrics keep their indices here; or NULL
    enum topic topic;                   // whose tables the report needs, or 0
    // Makes the timeline's tables for the watched functions, as a pack has them, if there are any.
    bool shows_watches;

    // The rest is for TOPIC_TIMELINE. A timeline is filtered while it is read, since its stacks are
    // gone afterwards; the profile is not.
    const struct filter *filter;
    const struct pattern *functions; // or NULL; as in struct duration_request
    bool needs_watches;              // the sums of watched calls, which no filter can part
    size_t slow_calls;               // of those functions
    size_t calls_with_parts;         // the slowest of those; 0 if the report shows no waits either
    struct excerpt_request excerpt;  // its call gets parts too; the rest needs `timeline`

    // If not NULL, it is zeroed, and gets the timeline itself. The tables of durations are then
    // made only to pick the excerpt's call. In either case the caller frees it.
    struct timeline *timeline;
};

#endif
