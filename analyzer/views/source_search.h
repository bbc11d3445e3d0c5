// Finds the source files that a profile names. The order of the search is in docs/symbols.md.
//
// A file that a rule or the recorded path names is always taken. One that is found by an end of its
// path is passed over if it does not fit, unless it looks like an edited version: newer, and with
// the same functions.
#ifndef CPROF_VIEWS_SOURCE_SEARCH_H
#define CPROF_VIEWS_SOURCE_SEARCH_H

#include "analyzer/views/source_evidence.h"
#include "analyzer/views/source_finding.h"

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
// cheap, and gives the same pointers, which last as long as the search.
struct found_source source_find(struct source_search *search, const char *file, uint32_t module);

#endif
