// A report that needs more of the traces than a profile keeps, such as their timelines.
//
// A study watches the profile being loaded, and keeps what it needs. Packs have nothing for it.
#ifndef CPROF_LOAD_LOAD_PLUGIN_H
#define CPROF_LOAD_LOAD_PLUGIN_H

#include "analyzer/base/error.h"
#include "analyzer/resolve/resolver.h"

struct filter;

// Each function may be NULL.
struct study {
    size_t size; // of its state, which starts zeroed

    // The records' parents are still as the runtime wrote them.
    void (*before_image)(void *state, const struct image *image, const char *path);

    // The image is merged, and the resolver is still in it. Each thread has `merged` and `paths`.
    void (*after_image)(void *state, struct resolver *resolver, const char *path, uint32_t process);

    // All is loaded, and the binaries are still open. Fails if there is nothing to report.
    bool (*finish)(void *state, struct resolver *resolver, struct error *error);

    void (*free)(void *state); // what it points to

    // Called in place of profile_filter, which renumbers a profile. A study without it takes no
    // filters.
    bool (*filter)(void *state, struct profile *profile, const struct filter *filter,
                   struct error *error);

    const char *advice; // how to get what it needs, a sentence; or NULL
    bool needs_no_calls;
};

#endif
