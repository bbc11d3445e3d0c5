// The files that may belong to a run. Each directory is listed once and each header read once,
// however many first files are named. Paths and candidates live in the pool `strings`.
#ifndef CPROF_READ_LISTING_H
#define CPROF_READ_LISTING_H

#include "analyzer/read/inputs.h"

struct candidate {
    struct string_pool *strings;
    struct input input;
    const char *name;
    bool examined, reported, is_noted;
    enum file_verdict verdict;
    const char *problem;
};

struct listing {
    ARRAY(struct candidate *) candidates;
    int error;
};

struct listings {
    struct string_pool *strings;
    ARRAY(struct listing) all;
    struct map index;
};

struct candidate *candidate_new(struct string_pool *strings, const char *path);

// The first call reads the header, and sets `verdict` and `problem`.
bool candidate_is_trace(struct candidate *candidate);

// `prefix` is interned, and empty or ends in a slash. The result is valid until the next call.
const struct listing *list_directory(struct listings *listings, const char *prefix);

void listings_free(struct listings *listings);

#endif
