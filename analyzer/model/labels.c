// Each kind of mark is tried in turn on the functions that still look alike, and is kept only if it
// tells some of them apart.
#include "analyzer/model/labels.h"

#include "analyzer/base/name_differences.h"
#include "analyzer/base/names.h"
#include "analyzer/base/units.h"

enum { BUILD_ID_DIGITS = 8 };

struct twin {
    const struct function *function;
    const struct module *module;
    size_t index;
    const char *group; // what it was last grouped by
    const char *marks; // so far
};

// Gives each twin a mark, interned or NULL for none.
typedef void marker(struct string_pool *pool, const struct twin *twins, size_t count,
                    const char **marks);

// Those of a C function are not known, nor always those of an inlined one. So they are shown only
// where two known lists differ.
static void mark_parameters(struct string_pool *pool, const struct twin *twins, size_t count,
                            const char **marks)
{
    const char *known = NULL;
    bool differ = false;

    for (size_t index = 0; index < count; index++) {
        const struct function *function = twins[index].function;
        const char *signature = function->signature, *end = strchr(signature, '\0');
        bool is_known = !function->linked_name && strcmp(signature, function->name) != 0;

        marks[index] = intern(pool, is_known ? start_of_parameters(signature, end) : "");
        differ |= is_known && known && known != marks[index];
        known = is_known ? marks[index] : known;
    }
    for (size_t index = 0; !differ && index < count; index++)
        marks[index] = intern(pool, "");
    keep_differing_arguments(pool, marks, count);
    shorten_if_distinct(pool, marks, count, write_without_versions);
}

// The symbols of a constructor's or destructor's variants differ in one digit: C1 and D1 are for a
// whole object, and C2 and D2 for the base of another.
static bool is_base_variant(const char *symbol, const char *other)
{
    size_t same = 0;

    while (symbol[same] != '\0' && symbol[same] == other[same])
        same++;
    return same > 0 && strchr("CDI", symbol[same - 1]) && symbol[same] == '2' &&
           other[same] == '1' && strcmp(symbol + same + 1, other + same + 1) == 0;
}

static void mark_variants(struct string_pool *pool, const struct twin *twins, size_t count,
                          const char **marks)
{
    enum { MOST_COMPARED = 16 };

    for (size_t index = 0; index < count; index++) {
        const struct function *function = twins[index].function;

        if (is_deleting_destructor(function->symbol, function->name))
            marks[index] = intern(pool, " (deleting)");
        for (size_t other = 0; other < count && other < MOST_COMPARED; other++) {
            const struct function *twin = twins[other].function;

            if (is_base_variant(function->symbol, twin->symbol) &&
                strcmp(function->signature, twin->signature) == 0)
                marks[index] = intern(pool, " (base)");
        }
    }
}

static void mark_abi_tags(struct string_pool *pool, const struct twin *twins, size_t count,
                          const char **marks)
{
    for (size_t index = 0; index < count; index++) {
        const char *at = twins[index].function->signature;
        struct writer tags = {0};

        for (const char *end; (at = strstr(at, "[abi:")) && (end = strchr(at, ']')); at = end)
            write_bytes(&tags, at, end + 1 - at);
        marks[index] = intern(pool, writer_text(&tags));
        writer_finish(&tags);
    }
}

static const char *last_parts(const char *path, size_t parts)
{
    const char *start = strchr(path, '\0');

    while (start > path && (start[-1] != '/' || --parts > 0))
        start--;
    return start;
}

// Replaces each path by as few of its last parts as keep different paths different.
static void shorten_paths(struct string_pool *pool, const char **paths, size_t count)
{
    size_t parts = 0;

    for (bool is_enough = false; !is_enough;) {
        struct map owners = {0};

        parts++;
        is_enough = true;
        for (size_t index = 0; index < count && is_enough; index++) {
            uint32_t *owner =
                map_slot(&owners, (uintptr_t)intern(pool, last_parts(paths[index], parts)), 0);

            *owner = *owner == MAP_ABSENT ? index : *owner;
            is_enough = strcmp(paths[*owner], paths[index]) == 0;
        }
        map_free(&owners);
    }
    for (size_t index = 0; index < count; index++)
        paths[index] =
            *paths[index] ? intern_format(pool, " (%s)", last_parts(paths[index], parts)) : NULL;
}

static void mark_modules(struct string_pool *pool, const struct twin *twins, size_t count,
                         const char **marks)
{
    for (size_t index = 0; index < count; index++)
        marks[index] = twins[index].module ? twins[index].module->path : "";
    shorten_paths(pool, marks, count);
}

// These read as the Source column of a text report does.
static void mark_places(struct string_pool *pool, const struct twin *twins, size_t count,
                        const char **marks)
{
    for (size_t index = 0; index < count; index++) {
        const struct function *function = twins[index].function;

        if (function->source.file)
            marks[index] =
                intern_format(pool, "%s:%u", function->source.file, function->source.line);
        else if (function->kind != FUNCTION_NATIVE)
            marks[index] = function_kind_label(function->kind);
        else
            marks[index] = twins[index].module ? twins[index].module->name : "";
    }
    shorten_paths(pool, marks, count);
}

static void mark_inlined(struct string_pool *pool, const struct twin *twins, size_t count,
                         const char **marks)
{
    for (size_t index = 0; index < count; index++) {
        if (twins[index].function->is_inlined)
            marks[index] = intern(pool, " (inlined)");
    }
}

static void mark_builds(struct string_pool *pool, const struct twin *twins, size_t count,
                        const char **marks)
{
    for (size_t index = 0; index < count; index++) {
        if (twins[index].module && twins[index].module->build_id)
            marks[index] = intern_format(pool, " (build %.*s)", BUILD_ID_DIGITS,
                                         twins[index].module->build_id);
    }
}

static marker *const markers[] = {mark_parameters, mark_variants, mark_abi_tags, mark_inlined,
                                  mark_places,     mark_modules,  mark_builds};

static int compare_twins(const void *left_item, const void *right_item)
{
    const struct twin *left = left_item, *right = right_item;

    return COMPARE((uintptr_t)left->group, (uintptr_t)right->group)
               ?: COMPARE(left->index, right->index);
}

static void mark_twins(struct string_pool *pool, struct twin *twins, size_t count, size_t step);

static void mark_groups(struct string_pool *pool, struct twin *twins, size_t count, size_t step)
{
    qsort(twins, count, sizeof *twins, compare_twins);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && twins[end].group == twins[first].group;)
            end++;
        if (end - first > 1 && step < COUNT_OF(markers))
            mark_twins(pool, twins + first, end - first, step);
    }
}

static void mark_twins(struct string_pool *pool, struct twin *twins, size_t count, size_t step)
{
    const char **marks = memory_allocate(count, sizeof *marks);
    bool helps = false;

    markers[step](pool, twins, count, marks);
    for (size_t index = 0; index < count; index++) {
        twins[index].group = marks[index] ?: intern(pool, "");
        helps |= twins[index].group != twins[0].group;
    }
    for (size_t index = 0; helps && index < count; index++)
        twins[index].marks = intern_format(pool, "%s%s", twins[index].marks, twins[index].group);
    free(marks);
    mark_groups(pool, twins, count, step + 1);
}

// For each function, the marks that it needs among those with the same text. The caller frees them.
static const char **find_marks(const struct labelled_function *functions, const char *const *texts,
                               size_t count, struct string_pool *pool)
{
    struct twin *twins = memory_allocate(count, sizeof *twins);
    const char **marks = memory_allocate(count, sizeof *marks);

    for (size_t index = 0; index < count; index++)
        twins[index] = (struct twin){functions[index].function, functions[index].module, index,
                                     texts[index], ""};
    mark_groups(pool, twins, count, 0);
    for (size_t index = 0; index < count; index++)
        marks[twins[index].index] = twins[index].marks;
    free(twins);
    return marks;
}

// Appends the marks, and then a number to each label that an earlier function has too.
static void finish_labels(const char **labels, const char *const *marks, size_t count,
                          struct string_pool *pool)
{
    struct map uses = {0};

    map_reserve(&uses, count);
    for (size_t index = 0; index < count; index++) {
        const char **label = &labels[index];
        uint32_t *used;

        if (*marks[index])
            *label = intern_format(pool, "%s%s", *label, marks[index]);
        while (*(used = map_slot(&uses, (uintptr_t)*label, 0)) != MAP_ABSENT)
            *label = intern_format(pool, "%s #%u", *label, ++*used);
        *used = 1;
    }
    map_free(&uses);
}

void label_functions(const struct labelled_function *functions, size_t count,
                     struct string_pool *pool)
{
    const char **usual = memory_allocate(count, 3 * sizeof *usual);
    const char **brief = usual + count, **full = brief + count;

    for (size_t index = 0; index < count; index++) {
        const struct function *function = functions[index].function;

        usual[index] = brief[index] = intern(pool, function->name);
        full[index] = function->linked_name
                          ? intern_format(pool, "%s as %s", function->name, function->signature)
                          : intern(pool, function->signature);
    }

    const char **marks = find_marks(functions, usual, count, pool);
    const char **full_marks = find_marks(functions, full, count, pool);

    keep_differing_arguments(pool, brief, count);
    finish_labels(usual, marks, count, pool);
    finish_labels(brief, marks, count, pool);
    finish_labels(full, full_marks, count, pool);
    for (size_t index = 0; index < count; index++)
        functions[index].function->labels =
            (struct function_labels){usual[index], brief[index], full[index]};
    free(full_marks);
    free(marks);
    free(usual);
}

void profile_label(struct profile *profile)
{
    struct labelled_function *functions =
        memory_allocate(profile->functions.count, sizeof *functions);

    for (size_t index = 0; index < profile->functions.count; index++) {
        struct function *function = &profile->functions.items[index];

        functions[index] = (struct labelled_function){
            function, function->module == NONE ? NULL : &profile->modules.items[function->module]};
    }
    label_functions(functions, profile->functions.count, &profile->strings);
    free(functions);
}

bool function_has_label(const struct function *function, const char *text, size_t size)
{
    const char *labels[] = {function_label(function), function_short_label(function),
                            function_full_label(function)};

    for (size_t index = 0; index < COUNT_OF(labels); index++) {
        if (strncmp(labels[index], text, size) == 0 && labels[index][size] == '\0')
            return true;
    }
    return false;
}
