// Rules are tried from the strictest down. Each sees only the functions that are still unmatched,
// and groups them by a key; a group that has both sides in it becomes one row.
//
// The key is the signature, with less and less of the place, since files are moved and renamed.
// Then it is the name alone, for a function whose parameters changed. Several functions with one
// signature and place, as a header's static function gives, are added up. Several with only a name
// in common stay unmatched, and so are new or vanished.
#include "analyzer/base/names.h"
#include "analyzer/diff/lambdas.h"
#include "analyzer/diff/stages.h"
#include "analyzer/model/labels.h"
#include "analyzer/model/rows.h"

enum place {
    PLACE_ANY,
    PLACE_FILE_IN_MODULE,
    PLACE_FILE,
    PLACE_DIRECTORY,
    PLACE_FILE_NAME,
    PLACE_MODULE,
    PLACE_LINE
};

struct rule {
    enum place place;
    bool by_name;     // and not by signature: the parameters may have changed
    bool takes_many;  // functions that cannot be told apart are added up
    bool takes_alone; // the group need not have both sides
};

static const struct rule rules[] = {
    {PLACE_FILE_IN_MODULE, .takes_many = true},
    {PLACE_FILE, .takes_many = true},
    {PLACE_DIRECTORY, .takes_many = true},
    {PLACE_FILE_NAME, .takes_many = true},
    {PLACE_MODULE, .takes_many = false},
    {PLACE_LINE, .takes_many = false},
    {PLACE_ANY, .takes_many = true},
    {PLACE_FILE_NAME, .by_name = true},
    {PLACE_ANY, .by_name = true},
    {PLACE_FILE_IN_MODULE, .takes_many = true, .takes_alone = true},
};

struct candidate {
    const struct function *function;
    const char *module;
    enum side side;
    uint32_t *row;
    uint32_t group;
};

struct group {
    uint32_t counts[SIDE_COUNT];
    uint32_t row;
};

struct matcher {
    struct comparison *comparison;
    ARRAY(struct candidate) candidates;
    struct string_pool keys; // the profiles' own pools do not share pointers
};

static const char *with_directory(const char *file)
{
    const char *start = file_name_of(file);

    if (start > file)
        start--;
    while (start > file && start[-1] != '/')
        start--;
    return start;
}

static uint64_t place_key(struct matcher *matcher, const struct candidate *candidate,
                          enum place place)
{
    const char *file = candidate->function->source.file;

    if (place == PLACE_ANY)
        return 0;
    if (place == PLACE_LINE)
        return candidate->function->source.line;
    if (place == PLACE_MODULE || !file)
        return (uintptr_t)intern(&matcher->keys, candidate->module);
    if (place == PLACE_FILE_IN_MODULE)
        return (uintptr_t)intern_format(&matcher->keys, "%s\n%s", file, candidate->module ?: "");
    if (place != PLACE_FILE)
        file = place == PLACE_DIRECTORY ? with_directory(file) : file_name_of(file);
    return (uintptr_t)intern(&matcher->keys, file);
}

static bool rule_takes(const struct rule *rule, const struct group *group)
{
    uint32_t old = group->counts[SIDE_OLD], new = group->counts[SIDE_NEW];

    return rule->takes_alone || (rule->takes_many ? old > 0 && new > 0 : old == 1 && new == 1);
}

static void join_row(struct comparison *comparison, struct group *group,
                     const struct candidate *candidate)
{
    if (group->row == NONE)
        group->row = array_append(&comparison->functions, (struct compared_function){0});

    struct compared_function *row = &comparison->functions.items[group->row];

    *candidate->row = group->row;
    if (row->sides[candidate->side])
        return;
    // The new side's candidates come last, so they give the row its name.
    row->function = row->sides[candidate->side] = candidate->function;
    row->module = candidate->module;
}

// A constructor's or destructor's variants have one signature, and so may the instances of a Rust
// function. A build may choose another variant, but the deleting destructor stands for no other.
static const char *name_key(struct matcher *matcher, const struct function *function,
                            const struct rule *rule, bool by_symbol)
{
    const char *name =
        rule->by_name ? function->linked_name ?: function->name : function->signature;

    if (by_symbol)
        return intern_format(&matcher->keys, "%s\n%d", function->symbol, function->kind);
    if (is_deleting_destructor(function->symbol, function->name))
        return intern_format(&matcher->keys, "%s\ndeleting", name);
    return intern(&matcher->keys, name);
}

static void apply_rule(struct matcher *matcher, const struct rule *rule, bool by_symbol)
{
    ARRAY(struct group) groups = {0};
    struct map index = {0};
    size_t kept = 0;

    array_each(candidate, &matcher->candidates) {
        const char *name = name_key(matcher, candidate->function, rule, by_symbol);
        uint64_t place = place_key(matcher, candidate, rule->place);

        candidate->group = map_find_or_append(&index, (uintptr_t)name, place, &groups,
                                              (struct group){.row = NONE});
        groups.items[candidate->group].counts[candidate->side]++;
    }
    array_each(candidate, &matcher->candidates) {
        if (rule_takes(rule, &groups.items[candidate->group]))
            join_row(matcher->comparison, &groups.items[candidate->group], candidate);
        else
            matcher->candidates.items[kept++] = *candidate;
    }
    matcher->candidates.count = kept;
    array_free(&groups);
    map_free(&index);
}

static uint32_t *add_candidates(struct matcher *matcher, enum side side)
{
    const struct profile *profile = matcher->comparison->profiles[side];
    uint32_t *rows = no_indices(profile->functions.count);
    bool *is_used = memory_allocate(profile->functions.count, sizeof *is_used);

    array_each(tally, &profile->tallies)
        is_used[profile->paths.items[tally->path].function] = true;
    for (size_t index = 0; index < profile->functions.count; index++) {
        const struct function *function = &profile->functions.items[index];
        const char *module =
            function->module == NONE ? NULL : profile->modules.items[function->module].name;

        if (is_used[index])
            array_append(&matcher->candidates,
                         (struct candidate){function, module, side, &rows[index], NONE});
    }
    free(is_used);
    return rows;
}

static void join_renumbered_lambdas(struct matcher *matcher)
{
    struct comparison *comparison = matcher->comparison;
    uint32_t *partners = lambdas_find_renumbered(comparison);
    struct map groups = {0}; // by function of the new side: its row
    size_t kept = 0;

    array_each(candidate, &matcher->candidates) {
        uint32_t own = candidate->row - comparison->matches[candidate->side];
        uint32_t new = candidate->side == SIDE_OLD ? partners[own] : own;
        struct group group = {.row = map_find(&groups, new, 0)};

        if (candidate->side == SIDE_OLD ? new == NONE : group.row == NONE) {
            matcher->candidates.items[kept++] = *candidate;
            continue;
        }
        join_row(comparison, &group, candidate);
        *map_slot(&groups, new, 0) = group.row;
    }
    matcher->candidates.count = kept;
    map_free(&groups);
    free(partners);
}

// Functions of the two sides may be twins, though each is alone on its own.
static void label_rows(struct comparison *comparison)
{
    size_t count = comparison->functions.count;
    struct function *copies = arena_allocate(&comparison->strings.arena, count * sizeof *copies);
    struct labelled_function *labelled = memory_allocate(count, sizeof *labelled);

    for (size_t index = 0; index < count; index++) {
        struct compared_function *row = &comparison->functions.items[index];
        const struct profile *profile =
            comparison->profiles[row->sides[SIDE_NEW] ? SIDE_NEW : SIDE_OLD];
        uint32_t module = row->function->module;

        copies[index] = *row->function;
        row->function = &copies[index];
        labelled[index] = (struct labelled_function){
            &copies[index], module == NONE ? NULL : &profile->modules.items[module]};
    }
    label_functions(labelled, count, &comparison->strings);
    free(labelled);
}

void matching_pair_functions(struct comparison *comparison)
{
    struct matcher matcher = {.comparison = comparison};

    for (enum side side = 0; side < SIDE_COUNT; side++)
        comparison->matches[side] = add_candidates(&matcher, side);
    join_renumbered_lambdas(&matcher);
    for (size_t index = 0; index < COUNT_OF(rules); index++) {
        if (!rules[index].by_name)
            apply_rule(&matcher, &rules[index], true);
        apply_rule(&matcher, &rules[index], false);
    }
    label_rows(comparison);
    array_free(&matcher.candidates);
    string_pool_free(&matcher.keys);
}
