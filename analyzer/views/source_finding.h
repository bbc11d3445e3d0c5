// What came of the search for a source file, and what the user is told of it.
#ifndef CPROF_VIEWS_SOURCE_FINDING_H
#define CPROF_VIEWS_SOURCE_FINDING_H

#include "analyzer/model/profile.h"
#include "analyzer/views/source_text.h"

// How good a place is, in ascending order. From RANK_EDITED up, its text is shown.
enum source_rank {
    RANK_MISSING,
    RANK_OTHER_FILE,
    RANK_FORBIDDEN, // by source_rules.h
    RANK_EDITED,    // a guess that does not fit, but looks like a later version
    RANK_UNCONFIRMED,
    RANK_NAMED_BUT_DIFFERENT,
    RANK_RIGHT,
};

// A place for a recorded file.
struct source_choice {
    const char *file;
    const struct module *module; // the oldest that names it, or NULL
    enum source_rank rank;
    const char *path;
    const struct source_text *text;
    const char *difference; // as in struct source_match
    bool is_identical;
};

// Its strings are raw.
struct found_source {
    const char *path;               // where it is; if nowhere, where it should be
    const struct source_text *text; // never NULL; it has no `bytes` if it cannot be shown
    const char *remark; // sentences on why it cannot be shown, or may not fit the figures; or NULL
    const char *advice; // if it cannot be shown, the last of those: the way out
};

// When the file was compiled, at the latest.
int64_t source_built_unix_ns(const struct source_choice *choice, const struct profile *profile);

// Its sentences go in `strings`.
struct found_source source_finding(const struct source_choice *best, const struct profile *profile,
                                   struct string_pool *strings, struct source_map map);

// Where a file is, for people: its root, or else its own directory.
const char *source_directory(const struct source_text *text, struct string_pool *strings,
                             struct source_map map);

#endif
