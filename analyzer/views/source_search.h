// Finds the source files that a profile names. The order of the search is in docs/source-files.md.
#ifndef CPROF_VIEWS_SOURCE_SEARCH_H
#define CPROF_VIEWS_SOURCE_SEARCH_H

#include "analyzer/views/source_evidence.h"

// Its strings are raw, and last as long as the search.
struct found_source {
    const char *path;               // where it is; if nowhere, where it should be
    const struct source_text *text; // never NULL; it has no `bytes` if it cannot be shown
    const char *remark; // sentences on why it cannot be shown, or may not fit the figures; or NULL
    const char *advice; // if it cannot be shown, the last of those: the way out
};

struct source_search {
    struct source_evidence evidence;
    struct source_map map;
    struct string_pool strings;
    ARRAY(struct source_text *) texts;
    ARRAY(struct found_source) found;
    struct map text_index, found_index, move_index;
};

// The caller may set `map` until the first source_find.
struct source_search source_search_of(const struct profile *profile, struct source_map map);
void source_search_free(struct source_search *search);

// `file` is one of the profile's strings, and `module` one that names it, or NONE. Asking again is
// cheap, and gives the same pointers.
struct found_source source_find(struct source_search *search, const char *file, uint32_t module);

// Where a file is, for people: its root, or else its own directory.
const char *source_directory(struct source_search *search, const struct source_text *text);

#endif
