// Processes are added in order of starting. What each brings that is new is added in the order that
// its part has it in, which is the order in which the process first used it. So things get the
// numbers that reading the traces would give them, however the traces were split into parts.
#include "analyzer/transform/join.h"

#include <string.h>

// For a thing that the process being added needs.
#define WANTED (NONE - 1)

struct numbering {
    uint32_t *joined; // by a part's index: the joined profile's, or NONE, or WANTED
    ARRAY(uint32_t) wanted;
};

struct part {
    const struct profile *profile;
    uint32_t *modules, *threads;
    struct numbering functions, sites, paths;
    bool is_pooled;
};

struct range {
    size_t first, end;
};

// One process of a part, and its rows there.
struct member {
    struct part *part;
    const struct process *process;
    struct range mappings, threads, tallies, edges, hits, waits, gauges;
};

struct joiner {
    struct profile *joined;
    ARRAY(struct member) members;
    struct map member_index, module_index, function_index, site_index;
};

#define each_in(index, range) for (size_t index = (range).first; index < (range).end; index++)

// Moves `range` on to the next rows of `array` whose `member` is below `limit`.
#define ADVANCE(range, array, member, limit)                                                       \
    for ((range).first = (range).end;                                                              \
         (range).end < (array).count && (array).items[(range).end].member < (limit);)              \
    (range).end++

static uint32_t *unknown_indices(size_t count)
{
    return memset(memory_allocate(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

// A pooled rank cannot be taken out of its pool.
static bool is_better_copy(const struct member *copy, const struct member *other)
{
    if (other->part->is_pooled && other->process->rank >= 0)
        return false;
    return (copy->part->is_pooled && copy->process->rank >= 0) ||
           copy->process->wall_ns > other->process->wall_ns;
}

static void offer_members(struct joiner *joiner, struct part *part)
{
    const struct profile *profile = part->profile;
    struct member member = {.part = part};

    for (size_t process = 0; process < profile->processes.count; process++) {
        member.process = &profile->processes.items[process];
        ADVANCE(member.mappings, profile->mappings, process, process + 1);
        ADVANCE(member.threads, profile->threads, process, process + 1);
        ADVANCE(member.tallies, profile->tallies, thread, member.threads.end);
        ADVANCE(member.edges, profile->edges, thread, member.threads.end);
        ADVANCE(member.hits, profile->hits, thread, member.threads.end);
        ADVANCE(member.waits, profile->waits, thread, member.threads.end);
        ADVANCE(member.gauges, profile->gauges, process, process + 1);

        uint32_t *slot = map_slot(&joiner->member_index, member.process->image_id, 0);

        if (*slot == NONE)
            *slot = array_append(&joiner->members, member);
        else if (is_better_copy(&member, &joiner->members.items[*slot]))
            joiner->members.items[*slot] = member;
    }
}

static int compare_starts(const void *left_item, const void *right_item)
{
    const struct process *left = ((const struct member *)left_item)->process;
    const struct process *right = ((const struct member *)right_item)->process;
    int order = COMPARE(left->start_unix_ns, right->start_unix_ns);

    if (order == 0)
        order = strcmp(left->trace, right->trace);
    return order ? order : COMPARE(left->image_id, right->image_id);
}

static void adopt(struct joiner *joiner, const char **string)
{
    *string = intern(&joiner->joined->strings, *string);
}

static uint32_t join_module(struct joiner *joiner, struct part *part, uint32_t index)
{
    if (index == NONE || part->modules[index] != NONE)
        return index == NONE ? NONE : part->modules[index];

    struct module module = part->profile->modules.items[index];

    adopt(joiner, &module.name);
    adopt(joiner, &module.path);
    adopt(joiner, &module.build_id);

    uint32_t *slot = map_slot(&joiner->module_index, (uintptr_t)module.build_id,
                              module.build_id ? 0 : (uintptr_t)module.path);

    if (*slot == NONE)
        *slot = array_append(&joiner->joined->modules, module);
    return part->modules[index] = *slot;
}

static uint32_t join_function(struct joiner *joiner, struct part *part, uint32_t index)
{
    struct profile *joined = joiner->joined;
    struct function function = part->profile->functions.items[index];

    adopt(joiner, &function.name);
    adopt(joiner, &function.symbol);
    adopt(joiner, &function.signature);
    adopt(joiner, &function.source.file);
    function.module = join_module(joiner, part, function.module);

    // The key has no room for the address too, so the rest is given a number.
    uint32_t *name = map_slot(&joiner->function_index, (uintptr_t)function.symbol,
                              map_pair(function.kind, function.module));

    if (*name == NONE)
        *name = joiner->function_index.count;

    uint32_t *slot = map_slot(&joiner->function_index, map_pair(NONE, *name), function.address);

    if (*slot == NONE)
        *slot = array_append(&joined->functions, function);
    joined->functions.items[*slot].is_uncounted &= function.is_uncounted;
    joined->functions.items[*slot].is_throttled |= function.is_throttled;
    joined->functions.items[*slot].makes_tail_calls |= function.makes_tail_calls;
    joined->functions.items[*slot].jumps_out |= function.jumps_out;
    joined->functions.items[*slot].waits_in_mpi |= function.waits_in_mpi;
    if (index == part->profile->shortened) {
        joined->shortened = *slot;
        joined->functions.items[*slot].is_marker = true;
    }
    return *slot;
}

static uint32_t join_site(struct joiner *joiner, struct part *part, uint32_t index)
{
    struct site site = part->profile->sites.items[index];

    adopt(joiner, &site.source.file);
    site.module = join_module(joiner, part, site.module);

    uint32_t *slot = map_slot(&joiner->site_index, map_pair(site.module, site.source.line),
                              site.source.line ? (uintptr_t)site.source.file : site.address);

    if (*slot == NONE)
        *slot = array_append(&joiner->joined->sites, site);
    else if (site.address < joiner->joined->sites.items[*slot].address)
        joiner->joined->sites.items[*slot].address = site.address;
    return *slot;
}

static uint32_t renumbered(const struct numbering *numbering, uint32_t index)
{
    return index == NONE ? NONE : numbering->joined[index];
}

static uint32_t join_path(struct joiner *joiner, struct part *part, uint32_t index)
{
    const struct path *path = &part->profile->paths.items[index];

    return profile_path(joiner->joined, (struct path){renumbered(&part->paths, path->parent),
                                                      renumbered(&part->functions, path->function),
                                                      renumbered(&part->sites, path->site)});
}

static void want(struct numbering *numbering, uint32_t index)
{
    if (index != NONE && numbering->joined[index] == NONE) {
        numbering->joined[index] = WANTED;
        array_append(&numbering->wanted, index);
    }
}

static int compare_indices(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void join_wanted(struct joiner *joiner, struct part *part, struct numbering *numbering,
                        uint32_t (*join)(struct joiner *, struct part *, uint32_t))
{
    array_sort(&numbering->wanted, compare_indices);
    array_each(index, &numbering->wanted)
        numbering->joined[*index] = join(joiner, part, *index);
    array_free(&numbering->wanted);
}

static void join_shared_rows(struct joiner *joiner, const struct member *member)
{
    struct part *part = member->part;
    const struct profile *profile = part->profile;

    each_in(index, member->tallies)
    {
        uint32_t path = profile->tallies.items[index].path;

        want(&part->paths, path);
        want(&part->functions, profile->paths.items[path].function);
        want(&part->sites, profile->paths.items[path].site);
    }
    each_in(index, member->edges) want(&part->sites, profile->edges.items[index].site);
    each_in(index, member->hits)
    {
        want(&part->sites, profile->hits.items[index].site);
        want(&part->sites, profile->hits.items[index].own_site);
    }
    each_in(index, member->waits) want(&part->sites, profile->waits.items[index].site);
    join_wanted(joiner, part, &part->functions, join_function);
    join_wanted(joiner, part, &part->sites, join_site);
    join_wanted(joiner, part, &part->paths, join_path);
}

static void join_process(struct joiner *joiner, const struct member *member)
{
    struct part *part = member->part;
    struct process process = *member->process;
    const char **strings[] = {&process.trace,   &process.host,  &process.command,
                              &process.program, &process.clock, &process.event};

    for (size_t index = 0; index < COUNT_OF(strings); index++)
        adopt(joiner, strings[index]);

    uint32_t number = array_append(&joiner->joined->processes, process);

    each_in(index, member->mappings)
    {
        struct mapping mapping = part->profile->mappings.items[index];

        mapping.process = number;
        mapping.module = join_module(joiner, part, mapping.module);
        array_append(&joiner->joined->mappings, mapping);
    }
    each_in(index, member->gauges)
    {
        struct gauge gauge = part->profile->gauges.items[index];

        gauge.process = number;
        adopt(joiner, &gauge.name);
        array_append(&joiner->joined->gauges, gauge);
    }
    each_in(index, member->threads)
    {
        struct thread thread = part->profile->threads.items[index];

        thread.process = number;
        adopt(joiner, &thread.name);
        part->threads[index] = array_append(&joiner->joined->threads, thread);
    }
}

static void join_figures(struct profile *joined, const struct member *member)
{
    const struct part *part = member->part;
    const struct profile *profile = part->profile;

    each_in(index, member->tallies)
    {
        const struct tally *tally = &profile->tallies.items[index];
        uint32_t number = profile_add_tally(
            joined, (struct tally){part->threads[tally->thread], part->paths.joined[tally->path]});

        for (int metric = 0; metric < METRIC_COUNT; metric++)
            profile_add_value(joined, metric, number, profile_value(profile, metric, index));
    }
    each_in(index, member->edges)
    {
        struct edge edge = profile->edges.items[index];

        edge.thread = part->threads[edge.thread];
        edge.caller = renumbered(&part->paths, edge.caller);
        edge.callee = renumbered(&part->paths, edge.callee);
        edge.site = renumbered(&part->sites, edge.site);
        array_append(&joined->edges, edge);
    }
    each_in(index, member->hits)
    {
        struct hit hit = profile->hits.items[index];

        hit.thread = part->threads[hit.thread];
        hit.path = renumbered(&part->paths, hit.path);
        hit.site = renumbered(&part->sites, hit.site);
        hit.own_site = renumbered(&part->sites, hit.own_site);
        array_append(&joined->hits, hit);
    }
}

static void join_waits(struct joiner *joiner, const struct member *member)
{
    struct part *part = member->part;

    each_in(index, member->waits)
    {
        struct wait wait = part->profile->waits.items[index];

        wait.thread = part->threads[wait.thread];
        wait.path = renumbered(&part->paths, wait.path);
        wait.site = renumbered(&part->sites, wait.site);
        wait.module = join_module(joiner, part, wait.module);
        adopt(joiner, &wait.variable);
        array_append(&joiner->joined->waits, wait);
    }
}

// Once all its threads and functions have their numbers.
static void join_pools(struct profile *joined, const struct part *part)
{
    const struct profile *profile = part->profile;

    for (size_t index = 0; index < profile->threads.count; index++) {
        uint32_t pool = profile->threads.items[index].pool;
        uint32_t holder = profile->threads.items[index].holder;

        if (part->threads[index] != NONE && holder != NONE)
            joined->threads.items[part->threads[index]].holder = part->threads[holder];
        if (part->threads[index] != NONE && pool != NONE)
            joined->threads.items[part->threads[index]].pool = part->threads[pool];
    }
    array_each(each, &profile->subtotals) {
        struct subtotal subtotal = *each;

        if ((subtotal.thread = part->threads[subtotal.thread]) != NONE)
            array_append(&joined->subtotals, subtotal);
    }
    array_each(each, &profile->spreads) {
        struct rank_spread spread = *each;

        if ((spread.function = part->functions.joined[spread.function]) != NONE)
            array_append(&joined->spreads, spread);
    }
}

static void part_init(struct part *part, const struct profile *profile)
{
    *part = (struct part){.profile = profile,
                          .is_pooled = profile_is_pooled(profile),
                          .modules = unknown_indices(profile->modules.count),
                          .threads = unknown_indices(profile->threads.count),
                          .functions.joined = unknown_indices(profile->functions.count),
                          .sites.joined = unknown_indices(profile->sites.count),
                          .paths.joined = unknown_indices(profile->paths.count)};
}

static void part_free(struct part *part)
{
    free(part->modules);
    free(part->threads);
    free(part->functions.joined);
    free(part->sites.joined);
    free(part->paths.joined);
}

void profiles_join(struct profile *joined, const struct profile *profiles, size_t count)
{
    struct joiner joiner = {.joined = joined};
    struct part *parts = memory_allocate(count, sizeof *parts);

    for (size_t index = 0; index < count; index++) {
        part_init(&parts[index], &profiles[index]);
        offer_members(&joiner, &parts[index]);
        joined->complete &= profiles[index].complete;
        array_each(warning, &profiles[index].warnings)
            profile_warn(joined, "%s", *warning);
    }
    array_sort(&joiner.members, compare_starts);
    array_each(member, &joiner.members) {
        join_process(&joiner, member);
        join_shared_rows(&joiner, member);
        join_figures(joined, member);
        join_waits(&joiner, member);
    }
    for (size_t index = 0; index < count; index++) {
        join_pools(joined, &parts[index]);
        part_free(&parts[index]);
    }
    free(parts);
    array_free(&joiner.members);
    map_free(&joiner.member_index);
    map_free(&joiner.module_index);
    map_free(&joiner.function_index);
    map_free(&joiner.site_index);
}
