// What a picture or a page says of a whole profile or comparison, above the figures.
#ifndef CPROF_EXPORT_HEADLINE_H
#define CPROF_EXPORT_HEADLINE_H

#include "analyzer/diff/comparison.h"

// Its strings are raw.
struct headline {
    const char *title;
    ARRAY(const char *) facts; // phrases: "1.20 s wall"
    const char *const *warnings;
    size_t warning_count;
    bool complete;
    struct arena arena;
};

// Each points into its first argument, which must outlive it. `filters` is NULL if there were none.
struct headline headline_of_profile(const struct profile *profile, uint32_t metric,
                                    const char *filters);
struct headline headline_of_comparison(const struct comparison *comparison, const char *filters);

void headline_free(struct headline *headline);

// "within the noise", and so on; "" if nothing changed.
extern const char *const verdict_phrases[];

// Whether the sum of all calls is only a lower bound.
bool total_calls_is_low(const struct profile *profile);

#endif
