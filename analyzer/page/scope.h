// What the writers of the page's figures share: the profile that the figures come from, and the
// part of it that they are about.
#ifndef CPROF_PAGE_SCOPE_H
#define CPROF_PAGE_SCOPE_H

#include "analyzer/page/page.h"

// How a profile's figures become the page's.
struct page_call_source {
    const struct profile *profile;
    const uint32_t *functions; // by function of the profile: its index in the page, or NONE
    size_t runs;               // that counts and sums are divided by
    // A side of a comparison, which stands for all its threads and has only `metrics`. With NONE,
    // the page gets every metric, for all threads together and for each alone.
    uint32_t side;
    const struct metric_list *metrics;
    uint32_t metric; // that is shown first
    bool has_sites;
};

// What one set of figures is about: a whole profile, or one thread's slice of it.
struct scope {
    const struct page_call_source *source;
    const struct profile *profile;
    uint32_t thread;           // of the page; NONE for all
    const uint32_t *originals; // by function of a slice: its index in the source's profile
    struct function_table functions;
};

// The page's index of a function of the scope's profile, or NONE.
static inline uint32_t index_in_page(const struct scope *scope, uint32_t function)
{
    return scope->source->functions[scope->originals ? scope->originals[function] : function];
}

// Likewise for a row of the scope's table, which may be NONE.
static inline uint32_t function_in_page(const struct scope *scope, uint32_t row)
{
    return row == NONE ? NONE
                       : index_in_page(scope, scope->functions.rows[row].function -
                                                  scope->profile->functions.items);
}

static inline void write_amount(struct json *json, const struct page_call_source *source,
                                int64_t amount)
{
    if (source->runs == 1)
        json_integer(json, NULL, amount);
    else
        json_number(json, NULL, (double)amount / (double)source->runs);
}

#endif
