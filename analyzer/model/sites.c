#include "analyzer/model/sites.h"

#include "analyzer/base/system_paths.h"

void site_index_free(struct site_index *index)
{
    map_free(&index->sites);
    map_free(&index->inlinings);
    map_free(&index->inlined_functions);
    map_free(&index->numbers);
    map_free(&index->system_files);
}

static uint32_t number_of_source(struct site_index *index, struct source source)
{
    return map_number(&index->numbers, (uintptr_t)source.file, source.line);
}

// Without a line, only its address tells a site from others.
static uint32_t *line_slot(struct map *map, const struct site *site)
{
    return map_slot(map, map_pair(site->module, site->source.line),
                    site->source.line ? (uintptr_t)site->source.file : site->address);
}

uint32_t profile_site(struct profile *profile, struct site_index *index, struct site site)
{
    // No line is as great as NONE, so the two kinds of key cannot meet.
    uint32_t *slot =
        site.inlining == NONE
            ? line_slot(&index->sites, &site)
            : map_slot(&index->sites, map_pair(site.module, NONE),
                       map_pair(site.inlining, number_of_source(index, site.innermost)));

    if (*slot == NONE)
        *slot = array_append(&profile->sites, site);
    else if (site.address < profile->sites.items[*slot].address)
        profile->sites.items[*slot].address = site.address;
    return *slot;
}

uint32_t profile_inlining(struct profile *profile, struct site_index *index,
                          struct inlining inlining)
{
    return map_find_or_append(&index->inlinings, map_pair(inlining.outer, inlining.function),
                              number_of_source(index, inlining.call), &profile->inlinings,
                              inlining);
}

uint32_t profile_inlined_function(struct profile *profile, struct site_index *index,
                                  struct inlined_function function)
{
    uint32_t names =
        map_number(&index->numbers, (uintptr_t)function.symbol, (uintptr_t)function.signature);

    return map_find_or_append(&index->inlined_functions, map_pair(function.module, names),
                              number_of_source(index, function.source), &profile->inlined_functions,
                              function);
}

bool source_is_users(struct site_index *index, struct source source)
{
    if (!source.file || source.line == 0)
        return false;

    uint32_t *is_system = map_slot(&index->system_files, (uintptr_t)source.file, 0);

    if (*is_system == NONE)
        *is_system = is_system_header(source.file);
    return !*is_system;
}

struct source site_choose_line(const struct profile *profile, struct site_index *index,
                               const struct site *site)
{
    struct source chosen = site->innermost;

    for (uint32_t at = site->inlining; at != NONE && !source_is_users(index, chosen);
         at = profile->inlinings.items[at].outer) {
        if (profile->inlinings.items[at].call.line != 0)
            chosen = profile->inlinings.items[at].call;
    }
    return chosen;
}

uint32_t *sites_by_line(const struct profile *profile)
{
    uint32_t *firsts = memory_allocate(profile->sites.count, sizeof *firsts);
    struct map lines = {0};

    for (uint32_t site = 0; site < profile->sites.count; site++) {
        uint32_t *slot = line_slot(&lines, &profile->sites.items[site]);

        firsts[site] = *slot = *slot == NONE ? site : *slot;
    }
    map_free(&lines);
    return firsts;
}

struct function inlined_as_function(const struct inlined_function *inlined)
{
    return (struct function){.name = inlined->name,
                             .symbol = inlined->symbol,
                             .signature = inlined->signature,
                             .source = inlined->source,
                             .module = inlined->module,
                             .is_uncounted = true,
                             .is_inlined = true};
}

struct profile profile_with_inlined_functions(const struct profile *profile)
{
    struct profile all = *profile;

    all.functions = (__typeof__(all.functions)){0};
    array_each(function, &profile->functions)
        array_append(&all.functions, *function);
    array_each(inlined, &profile->inlined_functions)
        array_append(&all.functions, inlined_as_function(inlined));
    return all;
}
