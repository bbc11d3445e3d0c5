#include "analyzer/page/chains.h"

#include "analyzer/encode/layout.h"
#include "analyzer/model/rows.h"
#include "analyzer/views/summary.h"

// The calls between two functions that go through one site's chain.
struct chain {
    uint32_t caller, callee, site;
    int64_t value, calls;
};

struct builder {
    struct page *page;
    const struct profile *profile;
    ARRAY(struct chain) chains;
    ARRAY(uint32_t) inlinings; // those that the page has, each as its index in the profile
    uint32_t *page_inlinings;  // the other way, or NONE
    ARRAY(const char *) names;
};

static int compare_chains(const void *left_item, const void *right_item)
{
    const struct chain *left = left_item, *right = right_item;

    return COMPARE(right->value, left->value)
               ?: COMPARE(right->calls, left->calls)
               ?: COMPARE(left->site, right->site)
               ?: COMPARE(map_pair(left->caller, left->callee), map_pair(right->caller, right->callee));
}

static void find_chains(struct builder *builder, uint32_t metric)
{
    const struct profile *profile = builder->profile;
    const struct path *paths = profile->paths.items;
    int64_t *totals = path_totals(profile, metric);
    struct map index = {0};

    array_each(edge, &profile->edges) {
        if (edge->caller == NONE || edge->site == NONE ||
            profile->sites.items[edge->site].inlining == NONE)
            continue;

        struct chain added = {paths[edge->caller].function, paths[edge->callee].function,
                              .site = edge->site};
        uint32_t row = map_find_or_append(&index, map_pair(added.caller, added.callee), added.site,
                                          &builder->chains, added);

        // A path's total is that of all threads, so it is taken once.
        amount_add(&builder->chains.items[row].value, totals[edge->callee]);
        totals[edge->callee] = 0;
        amount_add(&builder->chains.items[row].calls, edge->calls);
    }
    array_sort(&builder->chains, compare_chains);
    map_free(&index);
    free(totals);
}

// Its index in the page; NONE for NONE.
static uint32_t page_inlining(struct builder *builder, uint32_t inlining)
{
    if (inlining != NONE && builder->page_inlinings[inlining] == NONE)
        builder->page_inlinings[inlining] = array_append(&builder->inlinings, inlining);
    return inlining == NONE ? NONE : builder->page_inlinings[inlining];
}

static uint32_t number_name(struct builder *builder, struct string_pool *pool, struct map *index,
                            const char *name)
{
    struct writer short_name = {0};

    write_without_template_arguments(&short_name, name);
    name = intern(pool, writer_text(&short_name));
    writer_finish(&short_name);
    return map_find_or_append(index, (uintptr_t)name, 0, &builder->names, name);
}

static void write_inlinings(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    struct json *json = &builder->page->json;
    struct string_pool pool = {0};
    struct map names = {0};

    page_open_table(json, "inlinings", (const char *[]){"outer", "name", "site", NULL});
    // The outer ones join the list on the way.
    for (size_t index = 0; index < builder->inlinings.count; index++) {
        const struct inlining *inlining =
            &profile->inlinings.items[builder->inlinings.items[index]];
        const struct inlined_function *function =
            &profile->inlined_functions.items[inlining->function];

        page_index(json, page_inlining(builder, inlining->outer));
        page_index(json, number_name(builder, &pool, &names, function->name));
        page_index(json, page_site(&builder->page->sources, inlining->call, function->module));
    }
    page_close_table(json);
    page_texts(json, "inlinedNames", builder->names.items, builder->names.count);
    map_free(&names);
    string_pool_free(&pool);
}

void page_write_chains(struct page *page, const struct page_call_source *source)
{
    const struct profile *profile = source->profile;
    struct builder builder = {page, profile,
                              .page_inlinings = no_indices(profile->inlinings.count)};

    find_chains(&builder, source->metric);
    page_open_table(&page->json, "chains",
                    (const char *[]){"caller", "callee", "site", "inlining", "innermost", NULL});
    array_each(chain, &builder.chains) {
        const struct site *site = &profile->sites.items[chain->site];

        page_index(&page->json, source->functions[chain->caller]);
        page_index(&page->json, source->functions[chain->callee]);
        page_index(&page->json, page_site_of(&page->sources, profile, chain->site));
        page_index(&page->json, page_inlining(&builder, site->inlining));
        page_index(&page->json, page_site(&page->sources, site->innermost, site->module));
    }
    page_close_table(&page->json);
    write_inlinings(&builder);

    array_free(&builder.chains);
    array_free(&builder.inlinings);
    array_free(&builder.names);
    free(builder.page_inlinings);
}
