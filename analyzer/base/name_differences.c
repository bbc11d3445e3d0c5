// Instances of one template are split into groups by their first argument that is not the same in
// all, and each group by its next such argument. Only those arguments are shown, and they are
// shortened in the same way: most are instances of templates themselves.
#include "analyzer/base/name_differences.h"

#include "analyzer/base/names.h"

enum { DEEPEST_ARGUMENT = 32 };

struct instance {
    const char *name;
    size_t index;
    const char *group;   // what it was last grouped by
    struct span list;    // the template arguments that are being read
    const char *next;    // the next of them, or NULL after the last
    struct writer shown; // the name, as far as it has been read
    bool is_open;        // `shown` ends within this list
    bool has_gap;        // arguments of this list have been left out since the last that is shown
};

struct shortener {
    struct string_pool *pool;
    int depth;
};

static void shorten_all(struct shortener shortener, const char **names, size_t count);

static int compare_instances(const void *left_item, const void *right_item)
{
    const struct instance *left = left_item, *right = right_item;

    return COMPARE((uintptr_t)left->group, (uintptr_t)right->group);
}

static size_t size_of_group(const struct instance *instances, size_t count)
{
    size_t size = 1;

    while (size < count && instances[size].group == instances[0].group)
        size++;
    return size;
}

// Returns whether there is one.
static bool begin_next_list(struct instance *instance)
{
    const char *from = instance->list.end;

    if (instance->is_open)
        write_string(&instance->shown, instance->has_gap || instance->next ? ", ..>" : ">");
    else if (instance->list.start < from && ends_with(instance->name, instance->list.start, "::"))
        writer_cut(&instance->shown, instance->shown.bytes.count - strlen("::")); // Rust's `f::<T>`
    instance->list = next_template_arguments(instance->name, from);
    write_bytes(&instance->shown, from, instance->list.start - from);
    instance->is_open = instance->has_gap = false;
    instance->next = *instance->list.start ? instance->list.start + 1 : NULL;
    return instance->next;
}

// Interned; "" if the list has no more.
static const char *take_argument(struct string_pool *pool, struct instance *instance)
{
    if (!instance->next)
        return intern(pool, "");

    const char *start = instance->next + strspn(instance->next, " ");
    const char *end = end_of_argument(start, instance->list.end);

    instance->next = end < instance->list.end && *end == ',' ? end + 1 : NULL;
    return intern_bytes(pool, start, end - start - ends_with(start, end, " "));
}

static void show_arguments(struct shortener shortener, struct instance *instances, size_t count)
{
    const char **arguments = memory_allocate(count, sizeof *arguments);

    for (size_t index = 0; index < count; index++)
        arguments[index] = instances[index].group;
    if (++shortener.depth < DEEPEST_ARGUMENT)
        shorten_all(shortener, arguments, count);
    shorten_if_distinct(shortener.pool, arguments, count, write_without_versions);
    for (size_t index = 0; index < count; index++) {
        struct instance *instance = &instances[index];

        if (*arguments[index] == '\0')
            continue;
        write_format(&instance->shown, "%s%s%s", instance->is_open ? ", " : "<",
                     instance->has_gap ? ".., " : "", arguments[index]);
        instance->is_open = true;
        instance->has_gap = false;
    }
    free(arguments);
}

// The instances have different names, which agree as far as they have been read.
static void split(struct shortener shortener, struct instance *instances, size_t count)
{
    while (count > 1) {
        bool has_more = false;

        for (size_t index = 0; index < count; index++)
            has_more |= instances[index].next != NULL;
        for (size_t index = 0, ended = !has_more; ended && index < count; index++)
            has_more |= begin_next_list(&instances[index]);
        if (!has_more)
            return;
        for (size_t index = 0; index < count; index++)
            instances[index].group = take_argument(shortener.pool, &instances[index]);
        if (size_of_group(instances, count) == count) {
            for (size_t index = 0; index < count; index++)
                instances[index].has_gap = true;
            continue;
        }
        show_arguments(shortener, instances, count);
        qsort(instances, count, sizeof *instances, compare_instances);
        for (size_t size; (size = size_of_group(instances, count)) < count; count -= size) {
            split(shortener, instances, size);
            instances += size;
        }
    }
}

// A short form that two names would share goes to neither.
static void replace_if_distinct(const char **names, const char *const *short_forms, size_t count)
{
    enum { SHARED = MAP_ABSENT - 1 };
    struct map owners = {0};

    map_reserve(&owners, count);
    for (size_t index = 0; index < 2 * count; index++) {
        const char *name = names[index / 2];
        uint32_t *owner =
            map_slot(&owners, (uintptr_t)(index % 2 ? short_forms[index / 2] : name), 0);

        if (*owner == MAP_ABSENT)
            *owner = index / 2;
        else if (*owner != SHARED && names[*owner] != name)
            *owner = SHARED;
    }
    for (size_t index = 0; index < count; index++) {
        if (*short_forms[index] && map_find(&owners, (uintptr_t)short_forms[index], 0) != SHARED)
            names[index] = short_forms[index];
    }
    map_free(&owners);
}

static const char *rewritten(struct string_pool *pool, struct writer *scratch, const char *name,
                             void (*shorten)(struct writer *writer, const char *name))
{
    writer_cut(scratch, 0);
    shorten(scratch, name);
    return intern(pool, writer_text(scratch));
}

void shorten_if_distinct(struct string_pool *pool, const char **names, size_t count,
                         void (*shorten)(struct writer *writer, const char *name))
{
    const char **short_forms = memory_allocate(count, sizeof *short_forms);
    struct writer scratch = {0};

    for (size_t index = 0; index < count; index++)
        short_forms[index] = rewritten(pool, &scratch, names[index], shorten);
    replace_if_distinct(names, short_forms, count);
    writer_finish(&scratch);
    free(short_forms);
}

static void shorten_all(struct shortener shortener, const char **names, size_t count)
{
    const char **short_forms = memory_allocate(count, sizeof *short_forms);
    ARRAY(struct instance) instances = {0};
    struct map firsts = {0};
    struct writer scratch = {0};

    for (size_t index = 0; index < count; index++) {
        const char *name = names[index];
        uint32_t *first = map_slot(&firsts, (uintptr_t)name, 0);

        if (*first != MAP_ABSENT)
            continue;
        *first = index;
        short_forms[index] = strchr(name, '<') ? rewritten(shortener.pool, &scratch, name,
                                                           write_without_template_arguments)
                                               : name;
        array_append(&instances,
                     (struct instance){name, index, short_forms[index], .list = {name, name}});
    }
    array_sort(&instances, compare_instances);
    for (size_t first = 0, size; first < instances.count; first += size) {
        struct instance *group = instances.items + first;

        size = size_of_group(group, instances.count - first);
        split(shortener, group, size);
        for (struct instance *instance = group; size > 1 && instance < group + size; instance++) {
            while (begin_next_list(instance))
                continue;
            short_forms[instance->index] = intern(shortener.pool, writer_text(&instance->shown));
            writer_finish(&instance->shown);
        }
    }
    for (size_t index = 0; index < count; index++)
        short_forms[index] = short_forms[map_find(&firsts, (uintptr_t)names[index], 0)];
    replace_if_distinct(names, short_forms, count);
    writer_finish(&scratch);
    map_free(&firsts);
    array_free(&instances);
    free(short_forms);
}

void keep_differing_arguments(struct string_pool *pool, const char **names, size_t count)
{
    shorten_all((struct shortener){pool, 0}, names, count);
}
