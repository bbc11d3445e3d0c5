// The resolver's answers about sites: the chain of inlined calls at a place.
#include "analyzer/resolve/resolver.h"

#include "analyzer/symbols/inlined.h"

// Line 0 marks code that the compiler merged or moved.
static struct source line_of(struct resolver *resolver, struct source_line source)
{
    return source.line ? resolver_source(resolver->profile, source) : (struct source){0};
}

static uint32_t inlined_function_of(struct resolver *resolver, uint32_t module,
                                    const struct inline_frame *frame)
{
    struct profile *profile = resolver->profile;
    uint32_t *slot = map_slot(&resolver->inlined_index, module, frame->origin);

    if (*slot == NONE) {
        struct symbol named =
            binary_inlined_function(resolver->modules.items[module].binary, frame);

        *slot = profile_inlined_function(
            profile, &resolver->site_index,
            (struct inlined_function){.name = intern(&profile->strings, named.name),
                                      .symbol = intern(&profile->strings, named.symbol),
                                      .signature = intern(&profile->strings, named.signature),
                                      .source = resolver_source(profile, named.source),
                                      .module = module});
    }
    return *slot;
}

// The inlining for the frames of the place from `level` up to, but without, `top`.
static uint32_t chain_of(struct resolver *resolver, const struct place *place, uint32_t level,
                         uint32_t top)
{
    if (level == top)
        return NONE;

    const struct inline_frame *frame = &place->frames[level];
    uint64_t key = map_pair(place->module, top - level);
    uint32_t known = map_find(&resolver->chain_index, key, frame->instance);

    if (known != NONE)
        return known;

    struct inlining inlining = {.outer = chain_of(resolver, place, level + 1, top),
                                .call = line_of(resolver, frame[1].source)};

    inlining.function = inlined_function_of(resolver, place->module, frame);
    return *map_slot(&resolver->chain_index, key, frame->instance) =
               profile_inlining(resolver->profile, &resolver->site_index, inlining);
}

// An inlined function with hooks is a frame of the path, so a chain ends there.
static uint32_t level_of_frame(const struct resolver *resolver, const struct place *place,
                               uint32_t level)
{
    while (level + 1 < place->frame_count &&
           map_find(&resolver->instrumented, place->module, place->frames[level].instance) == NONE)
        level++;
    return level;
}

static uint32_t find_site(struct resolver *resolver, const struct place *place, uint32_t level)
{
    struct site site = {.module = place->module, .address = place->address + 1, .inlining = NONE};
    uint32_t top = level_of_frame(resolver, place, level);

    if (top - level > LONGEST_INLINE_CHAIN)
        level = top - LONGEST_INLINE_CHAIN;
    if (level < place->frame_count) {
        site.inlining = chain_of(resolver, place, level, top);
        site.source = line_of(resolver, place->frames[level].source);
    }
    if (site.inlining != NONE) {
        site.innermost = site.source;
        site.source = site_choose_line(resolver->profile, &resolver->site_index, &site);
    }
    return profile_site(resolver->profile, &resolver->site_index, site);
}

uint32_t resolver_site(struct resolver *resolver, struct origin origin)
{
    if (origin.place == NONE)
        return NONE;

    struct place *place = &resolver->places.items[origin.place];

    if (origin.level >= COUNT_OF(place->sites))
        return find_site(resolver, place, origin.level);
    if (place->hooks_known != resolver->instrumented.count) {
        place->hooks_known = resolver->instrumented.count;
        place->sites[0] = place->sites[1] = NONE;
    }
    if (place->sites[origin.level] == NONE)
        place->sites[origin.level] = find_site(resolver, place, origin.level);
    return place->sites[origin.level];
}
