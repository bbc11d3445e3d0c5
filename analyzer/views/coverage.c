#include "analyzer/views/coverage.h"

#include "analyzer/base/names.h"

#include <string.h>

#include "analyzer/views/figures.h"

const char *covered_file(const struct profile *profile, const struct covered_function *function)
{
    return function->source.file ?: profile->modules.items[function->module].name;
}

static int compare_functions(const void *left_item, const void *right_item, void *profile)
{
    const struct covered_function *left = left_item, *right = right_item;

    return compare_sources(left->source, right->source)
               ?: strcmp(covered_file(profile, left), covered_file(profile, right))
               ?: strcmp(left->name, right->name)
               ?: strcmp(left->signature, right->signature)
               ?: strcmp(left->symbol, right->symbol);
}

static bool is_same_place(const struct profile *profile, const struct covered_function *left,
                          const struct covered_function *right)
{
    return left->source.line == right->source.line &&
           covered_file(profile, left) == covered_file(profile, right);
}

// gcc's DWARF has no linkage name for a static C++ function, so where a unit only has inlined
// copies of one, nothing but their line ties them to another unit's.
static void doubt_namesakes(struct covered_function *first, const struct covered_function *end)
{
    bool may_have_run = false;

    for (const struct covered_function *each = first; each < end; each++)
        may_have_run |= each->symbol == each->name && (each->has_run || each->doubts);
    for (struct covered_function *each = first; may_have_run && each < end; each++)
        each->doubts |= each->symbol != each->name && each->source.file ? DOUBT_INLINED : 0;
}

// A constructor or destructor has up to three symbols, and one may call another.
static void merge_variants(struct coverage_table *coverage, const struct profile *profile)
{
    struct covered_function *items = coverage->functions.items;
    size_t kept = 0;
    unsigned doubts = 0; // of the latest function's variants so far

    for (size_t first = 0, end = 0; first < coverage->functions.count; first = end) {
        while (end < coverage->functions.count &&
               is_same_place(profile, &items[first], &items[end]))
            end++;
        doubt_namesakes(items + first, items + end);
    }
    array_each(each, &coverage->functions) {
        struct covered_function *last = kept ? &items[kept - 1] : NULL;

        if (!last || !is_same_place(profile, last, each) || last->signature != each->signature ||
            last->symbol == each->symbol) {
            // An optimiser may keep only this variant, and use a base class's for the others.
            doubts = each->doubts;
            each->doubts |= is_deleting_destructor(each->symbol, each->name) ? DOUBT_NO_HOOKS : 0;
            items[kept++] = *each;
            continue;
        }
        doubts |= each->doubts;
        last->has_run |= each->has_run;
        last->doubts = doubts;
        last->calls = amount_max(last->calls, each->calls);
        last->entries = amount_max(last->entries, each->entries);
    }
    coverage->functions.count = kept;
}

struct coverage_table coverage_table_of(const struct profile *profile)
{
    struct coverage_table coverage = {.limits = profile->coverage_limits.items[0]};

    array_each(module, &profile->modules)
        coverage.limits.doubts |= module->is_covered && module->was_unreadable ? DOUBT_LOST : 0;

    // One pack's doubts hold for the code that only another lists. No filter hides a block.
    uint32_t doubts = coverage.limits.doubts & ~(profile->covered_lines.count ? DOUBT_FILTERED : 0);

    array_each(function, &profile->covered_functions) {
        array_append(&coverage.functions, *function);
        array_last(&coverage.functions).doubts |= doubts;
    }
    array_sort_with(&coverage.functions, compare_functions, (void *)profile);
    merge_variants(&coverage, profile);
    return coverage;
}
