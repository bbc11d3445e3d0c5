// Sites, and their chains of inlined calls.
#ifndef CPROF_MODEL_SITES_H
#define CPROF_MODEL_SITES_H

#include "analyzer/model/profile.h"

// The most inlined calls that a site is in. Compilers stay far below it.
enum { LONGEST_INLINE_CHAIN = 255 };

// Of all that a profile has so far. Zeroed, it knows of none.
struct site_index {
    struct map sites, inlinings, inlined_functions;
    struct map numbers;      // for the parts of keys that are too long
    struct map system_files; // by file: 1 for a system header, else 0
};

void site_index_free(struct site_index *index);

// Each finds or adds; strings are interned. A chain that has several addresses is one site.
uint32_t profile_site(struct profile *profile, struct site_index *index, struct site site);
uint32_t profile_inlining(struct profile *profile, struct site_index *index,
                          struct inlining inlining);
uint32_t profile_inlined_function(struct profile *profile, struct site_index *index,
                                  struct inlined_function function);

// Whether the line is known, and is outside the system's headers.
bool source_is_users(struct site_index *index, struct source source);

// What `source` must be for a site that has an inlining.
struct source site_choose_line(const struct profile *profile, struct site_index *index,
                               const struct site *site);

// The line of the code itself, whichever function that belongs to.
static inline struct source site_innermost(const struct site *site)
{
    return site->inlining == NONE ? site->source : site->innermost;
}

// By site: the first one that reports show as the same place. The caller frees the result.
uint32_t *sites_by_line(const struct profile *profile);

// `site` may be NONE.
static inline uint32_t first_on_line(const uint32_t *by_line, uint32_t site)
{
    return site == NONE ? NONE : by_line[site];
}

// The inlined function as a frame.
struct function inlined_as_function(const struct inlined_function *inlined);

// A view of the profile whose functions are followed by its inlined functions. The caller frees its
// array `functions`, and nothing else.
struct profile profile_with_inlined_functions(const struct profile *profile);

#endif
