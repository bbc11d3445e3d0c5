// A family is the functions of one file whose signatures differ only in their lambdas' numbers. If
// the sides have different members, they are aligned in order, as lines are. That pairing is taken
// only if more of its pairs have equal calls than those of equal numbers do.
#include "analyzer/diff/lambdas.h"

#include "analyzer/base/names.h"
#include "analyzer/base/writer.h"
#include "analyzer/diff/line_alignment.h"
#include "analyzer/model/rows.h"

#include <string.h>

// A member's `site` is its function, and its line and offset are its first lambda's number.
struct family {
    struct measured_lines sides[SIDE_COUNT];
};

struct families {
    ARRAY(struct family) list;
    struct map index;
    struct string_pool keys;
};

// Where the next number starts, or the end. gcc has "{lambda(int)#2}", and clang "$_1".
static const char *next_number(const char *text)
{
    for (text += strcspn(text, "#$"); *text != '\0'; text += 1 + strcspn(text + 1, "#$")) {
        if (*text == '#' || text[1] == '_')
            return text + (*text == '#' ? 1 : 2);
    }
    return text;
}

static const char *skip_digits(const char *text)
{
    return text + strspn(text, "0123456789");
}

bool differ_only_in_lambdas(const char *one, const char *other)
{
    while (*one != '\0') {
        size_t size = next_number(one) - one;

        if (strncmp(one, other, size) != 0)
            return false;
        if (one[size] == '\0')
            return other[size] == '\0';
        one = skip_digits(one + size);
        other = skip_digits(other + size);
    }
    return *other == '\0';
}

static const char *key_of(struct families *families, const struct function *function)
{
    struct writer text = {0};

    for (const char *rest = function->signature; *rest != '\0';
         rest = skip_digits(next_number(rest)))
        write_bytes(&text, rest, next_number(rest) - rest);

    const char *key = intern(&families->keys, writer_text(&text));

    writer_finish(&text);
    return key;
}

static double *calls_by_function(const struct profile *profile, const struct runs *runs)
{
    double *calls = memory_allocate(profile->functions.count, sizeof *calls);
    double *weights = runs_thread_weights(runs, profile);

    array_each(tally, &profile->tallies)
        calls[profile->paths.items[tally->path].function] +=
            weights[tally->thread] *
            (double)profile_value(profile, METRIC_CALLS, tally - profile->tallies.items);
    free(weights);
    return calls;
}

static void add_members(struct families *families, const struct comparison *comparison,
                        enum side side)
{
    const struct profile *profile = comparison->profiles[side];
    double *calls = NULL;

    for (uint32_t index = 0; index < profile->functions.count; index++) {
        const struct function *function = &profile->functions.items[index];
        const char *digits = next_number(function->signature);

        if (digits == skip_digits(digits))
            continue;
        calls = calls ?: calls_by_function(profile, &comparison->runs[side]);
        if (calls[index] == 0)
            continue;

        // A wrapper's file is the user's, but in a pack of an earlier cprof it is the library's.
        bool is_template = strchr(function->signature, '<');
        const char *file =
            function->source.file && !is_template ? file_name_of(function->source.file) : "";
        uint32_t number = (uint32_t)strtoul(digits, NULL, 10);
        uint32_t family = map_find_or_append(
            &families->index, (uintptr_t)key_of(families, function),
            (uintptr_t)intern(&families->keys, file), &families->list, (struct family){0});

        array_append(&families->list.items[family].sides[side].list,
                     (struct measured_line){{"", number}, index, number, .calls = calls[index]});
    }
    free(calls);
}

static bool have_equal_calls(const struct measured_line *old, const struct measured_line *new)
{
    return old && new &&figures_are_equal(old->calls, new->calls);
}

static void pair_members(struct family *family, uint32_t *partners)
{
    struct measured_lines *old = &family->sides[SIDE_OLD], *new = &family->sides[SIDE_NEW];
    size_t with_same_number = 0, equal_by_number = 0, equal_if_aligned = 0;

    if (old->list.count > MOST_ALIGNED_LINES || new->list.count > MOST_ALIGNED_LINES)
        return;
    array_each(one, &old->list) {
        array_each(other, &new->list) {
            with_same_number += one->offset == other->offset;
            equal_by_number += one->offset == other->offset && have_equal_calls(one, other);
        }
    }
    if (with_same_number == old->list.count && with_same_number == new->list.count)
        return;

    struct line_pairs pairs = lines_align(old, new, 1);

    array_each(pair, &pairs.list)
        equal_if_aligned += have_equal_calls(pair->old, pair->new);
    array_each(pair, &pairs.list) {
        if (equal_if_aligned > equal_by_number && pair->old && pair->new)
            partners[pair->old->site] = pair->new->site;
    }
    array_free(&pairs.list);
}

uint32_t *lambdas_find_renumbered(const struct comparison *comparison)
{
    uint32_t *partners = no_indices(comparison->profiles[SIDE_OLD]->functions.count);
    struct families families = {0};

    for (enum side side = 0; side < SIDE_COUNT; side++)
        add_members(&families, comparison, side);
    array_each(family, &families.list) {
        pair_members(family, partners);
        for (enum side side = 0; side < SIDE_COUNT; side++)
            array_free(&family->sides[side].list);
    }
    array_free(&families.list);
    map_free(&families.index);
    string_pool_free(&families.keys);
    return partners;
}
