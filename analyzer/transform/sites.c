#include "analyzer/transform/sites.h"

#include <string.h>

struct ranked_site {
    struct site site;
    uint32_t index;
};

static int compare_sites(const void *left_item, const void *right_item)
{
    const struct ranked_site *left = left_item, *right = right_item;
    const struct source *one = &left->site.source, *other = &right->site.source;
    int order = COMPARE(left->site.module, right->site.module);

    if (order == 0 && one->file != other->file)
        order = strcmp(one->file ? one->file : "", other->file ? other->file : "");
    if (order == 0)
        order = COMPARE(one->line, other->line);
    if (order == 0)
        order = COMPARE(left->site.address, right->site.address);
    return order ? order : COMPARE(left->index, right->index);
}

static inline void each_reference(struct profile *profile,
                                  void (*visit)(uint32_t *site, uint32_t *numbers),
                                  uint32_t *numbers)
{
    array_each(path, &profile->paths)
        visit(&path->site, numbers);
    array_each(edge, &profile->edges)
        visit(&edge->site, numbers);
    array_each(hit, &profile->hits) {
        visit(&hit->site, numbers);
        visit(&hit->own_site, numbers);
    }
    array_each(wait, &profile->waits)
        visit(&wait->site, numbers);
}

static void mark(uint32_t *site, uint32_t *numbers)
{
    if (*site != NONE)
        numbers[*site] = 1;
}

static void renumber(uint32_t *site, uint32_t *numbers)
{
    if (*site != NONE)
        *site = numbers[*site];
}

void profile_order_sites(struct profile *profile)
{
    uint32_t *numbers = memory_allocate(profile->sites.count, sizeof *numbers);
    ARRAY(struct ranked_site) kept = {0};

    each_reference(profile, mark, numbers);
    for (uint32_t index = 0; index < profile->sites.count; index++) {
        if (numbers[index])
            array_append(&kept, (struct ranked_site){profile->sites.items[index], index});
    }
    array_sort(&kept, compare_sites);
    profile->sites.count = 0;
    array_each(ranked, &kept)
        numbers[ranked->index] = array_append(&profile->sites, ranked->site);
    each_reference(profile, renumber, numbers);
    array_free(&kept);
    free(numbers);
}
