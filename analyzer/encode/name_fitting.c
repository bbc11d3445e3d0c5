// Rivals are different names that would be shortened to the same text.
#include "analyzer/encode/name_fitting.h"

#include "analyzer/base/amount.h"
#include "analyzer/base/name_differences.h"
#include "analyzer/encode/escape.h"
#include "analyzer/encode/layout.h"

enum { LEAST_PART_WIDTH = ELLIPSIS_WIDTH + 1, MOST_SCOPES_DROPPED = 32 };

struct rival {
    struct fitted_name *fitted;
    const char *name; // interned
    const char *core; // its shortest form that no other rival has
    size_t nearest;   // where that differs from the rival that is most like it
};

static const char *take_text(struct string_pool *pool, struct writer *writer)
{
    const char *text = intern(pool, writer_text(writer));

    writer_finish(writer);
    return text;
}

static size_t common_size(const char *left, const char *right)
{
    size_t size = 0;

    while (left[size] != '\0' && left[size] == right[size])
        size++;
    while (size > 0 && (left[size] & 0xc0) == 0x80) // within a UTF-8 character
        size--;
    return size;
}

// Words are such as "Row", "lambda#2" and "a.c:30".
static bool is_in_word(const char *name, const char *at)
{
    if (*at == ':')
        return at[1] != ':' && (at == name || at[-1] != ':');
    return *at != '\0' && !strchr(" ,<>()[]{}", *at);
}

// Writes the word in which a name differs from a rival at `place`, or as much of it as leads up to
// that and fits. Where the name has merely ended, that is the word before.
static void write_difference(struct writer *out, const char *name, const char *place, int room)
{
    const char *start = place, *end = place + strspn(place, " ,<([{:.");

    if (end > place && is_in_word(name, end) && !is_in_word(name, place))
        start = place = end;
    while (start > name && is_in_word(name, start - 1))
        start--;
    for (end = place; is_in_word(name, end);)
        end++;

    // Then from the start of a part of the word, as in "send_v2" or "sendReply".
    bool is_too_long = end - start > room && place - start + ELLIPSIS_WIDTH >= room;

    for (; is_too_long && start < place; start += character_size(start)) {
        if ((end - start <= room || place - start + ELLIPSIS_WIDTH < room) &&
            (*start == '#' || ispunct((unsigned char)start[-1]) || isupper((unsigned char)*start)))
            break;
    }

    char *word = memory_format("%.*s", (int)(end - start), start);

    write_fitted(out, word, room, KEEP_START);
    free(word);
}

// Writes the start of `own`, and in brackets the core's words at two places, which may be one:
// "_M_realloc.. [Row]".
static void write_excerpt(struct writer *out, const char *own, const char *core, size_t first,
                          size_t second, int room)
{
    struct writer words = {0};
    int spare = room - (int)strlen(" []");
    int share = (int)amount_max(amount_max(spare / 2, spare - layout_width(own)), LEAST_PART_WIDTH);

    if (first != second && spare >= 3 * LEAST_PART_WIDTH + 1) {
        share = (int)amount_max(share / 2, LEAST_PART_WIDTH);
        write_difference(&words, core, core + first, share);
        write_character(&words, ' ');
    }
    write_difference(&words, core, core + second, share);

    int width = layout_width(writer_text(&words));

    write_fitted(out, own, width ? spare - width : room, KEEP_START);
    if (width)
        write_format(out, " [%s]", writer_text(&words));
    writer_finish(&words);
}

static const char *next_scope(const char *name)
{
    const char *end = end_of_scope(name);

    return end ? end + strlen("::") : NULL;
}

// Drops outer scopes until the name fits, but none that it needs.
static void find_cores(struct rival *rivals, size_t count, struct string_pool *pool)
{
    struct map owners = {0}; // of each ending: a rival, or `count` if different names have it
    const char **forms = memory_allocate(count, sizeof *forms);

    for (size_t index = 0; index < count; index++)
        forms[index] = rivals[index].name;
    keep_differing_arguments(pool, forms, count);
    shorten_if_distinct(pool, forms, count, write_without_noise);
    shorten_if_distinct(pool, forms, count, write_without_scopes_in_arguments);
    for (size_t index = 0; index < count; index++) {
        const char *end = forms[index];

        for (int dropped = 0; end && dropped <= MOST_SCOPES_DROPPED;
             dropped++, end = next_scope(end)) {
            uint32_t *owner = map_slot(&owners, (uintptr_t)intern(pool, end), 0);
            bool is_own = *owner == MAP_ABSENT || (*owner < count && forms[*owner] == forms[index]);

            *owner = is_own ? index : count;
        }
    }
    for (size_t index = 0; index < count; index++) {
        const char *core = forms[index];

        for (const char *end; layout_width(core) > rivals[index].fitted->room &&
                              (end = intern(pool, next_scope(core))) &&
                              map_find(&owners, (uintptr_t)end, 0) < count;)
            core = end;
        rivals[index].core = core;
    }
    free(forms);
    map_free(&owners);
}

static int compare_cores(const void *left, const void *right)
{
    return strcmp(((const struct rival *)left)->core, ((const struct rival *)right)->core);
}

// The name proper, with nothing that a label has after it.
static const char *own_name(struct string_pool *pool, const char *core)
{
    struct writer bare = {0};

    write_without_template_arguments(&bare, last_scope(core));

    const char *name = take_text(pool, &bare);
    size_t skipped = starts_with(name, "operator()") ? strlen("operator()") : *name != '\0';
    const char *end = name + skipped + strcspn(name + skipped, "(");

    end = memmem(name, end - name, " [", strlen(" [")) ?: end;
    return intern_bytes(pool, name, end - name - ends_with(name, end, " "));
}

static void fit_core(struct rival *rival, size_t other_place, enum fitting fitting,
                     struct string_pool *pool)
{
    struct fitted_name *fitted = rival->fitted;
    const char *core = rival->core;
    const char *whole = layout_width(fitted->name) <= fitted->room ? fitted->name : core;
    struct writer text = {0};

    if (layout_width(whole) <= fitted->room)
        write_visible(&text, whole);
    else
        write_excerpt(&text, fitting == FIT_STACKS ? core : own_name(pool, core), core,
                      amount_min(other_place, rival->nearest), rival->nearest, fitted->room);
    fitted->text = take_text(pool, &text);
}

typedef void rival_fitter(struct rival *rivals, size_t count, enum fitting fitting,
                          struct string_pool *pool);

static int compare_texts(const void *left, const void *right)
{
    return COMPARE((uintptr_t)((const struct rival *)left)->fitted->text,
                   (uintptr_t)((const struct rival *)right)->fitted->text);
}

// Gives `refit` each group of different names that have the same text.
static void refit_alike(struct rival *all, size_t count, rival_fitter *refit, enum fitting fitting,
                        struct string_pool *pool)
{
    if (count > 1)
        qsort(all, count, sizeof *all, compare_texts);
    for (size_t first = 0, end; first < count; first = end) {
        bool has_rivals = false;

        for (end = first; end < count && all[end].fitted->text == all[first].fitted->text; end++)
            has_rivals |= all[end].name != all[first].name;
        if (has_rivals)
            refit(all + first, end - first, fitting, pool);
    }
}

// One word was not enough for these, so they show the first in which they differ as well.
static void show_two_words(struct rival *rivals, size_t count, enum fitting fitting,
                           struct string_pool *pool)
{
    qsort(rivals, count, sizeof *rivals, compare_cores);

    size_t shared = common_size(rivals[0].core, rivals[count - 1].core);

    for (size_t index = 0; index < count; index++)
        fit_core(&rivals[index], shared, fitting, pool);
}

static void show_differences(struct rival *rivals, size_t count, enum fitting fitting,
                             struct string_pool *pool)
{
    if (fitting == FIT_FUNCTIONS)
        find_cores(rivals, count, pool);
    // In this order, each core is most like one that is next to it.
    qsort(rivals, count, sizeof *rivals, compare_cores);
    for (size_t first = 0, end; first < count; first = end) {
        const char *core = rivals[first].core;

        for (end = first; end < count && rivals[end].core == core;)
            end++;

        size_t nearest = amount_max(first > 0 ? common_size(core, rivals[first - 1].core) : 0,
                                    end < count ? common_size(core, rivals[end].core) : 0);

        for (size_t index = first; index < end; index++) {
            rivals[index].nearest = nearest;
            fit_core(&rivals[index], nearest, fitting, pool);
        }
    }
    refit_alike(rivals, count, show_two_words, fitting, pool);
}

static int compare_positions(const void *left, const void *right)
{
    return COMPARE(((const struct rival *)left)->fitted, ((const struct rival *)right)->fitted);
}

// Makes the text the rival's, unless another name has it.
static bool claim_text(struct map *owners, const struct rival *all, size_t index)
{
    uint32_t *owner = map_slot(owners, (uintptr_t)all[index].fitted->text, 0);

    *owner = *owner == MAP_ABSENT ? index : *owner;
    return all[*owner].name == all[index].name;
}

// The last resort, where the room is too small for all that differs.
static void number_the_rest(struct rival *all, size_t count, struct string_pool *pool)
{
    struct map owners = {0}, numbers = {0};

    for (size_t index = 0; index < count; index++) {
        struct fitted_name *fitted = all[index].fitted;
        const char *text = fitted->text;

        while (!claim_text(&owners, all, index)) {
            const char *number = intern_format(
                pool, "#%u",
                map_number(&numbers, (uintptr_t)all[index].name, (uintptr_t)fitted->text) + 1);
            struct writer numbered = {0};

            write_fitted(&numbered, text,
                         (int)amount_max(fitted->room - (int)strlen(number), ELLIPSIS_WIDTH),
                         KEEP_START);
            write_string(&numbered, number);
            fitted->text = take_text(pool, &numbered);
        }
    }
    map_free(&owners);
    map_free(&numbers);
}

void fit_names(struct fitted_name *names, size_t count, enum fitting fitting,
               struct string_pool *pool)
{
    ARRAY(struct rival) all = {0};
    uint32_t *firsts = memory_allocate(count, sizeof *firsts);
    struct map seen = {0};

    // A tree may list one name thousands of times.
    for (size_t index = 0; index < count; index++) {
        uint32_t *first = map_slot(&seen, (uintptr_t)names[index].name, names[index].room);
        struct writer text = {0};

        if (*first == MAP_ABSENT) {
            *first = index;
            if (fitting == FIT_STACKS)
                write_fitted(&text, names[index].name, names[index].room, KEEP_START);
            else
                write_fitted_name(&text, names[index].name, names[index].room);
            names[index].text = take_text(pool, &text);

            const char *name = intern(pool, names[index].name);

            array_append(&all, (struct rival){&names[index], name, .core = name});
        }
        firsts[index] = *first;
    }
    refit_alike(all.items, all.count, show_differences, fitting, pool);
    array_sort(&all, compare_positions);
    number_the_rest(all.items, all.count, pool);
    for (size_t index = 0; index < count; index++)
        names[index].text = names[firsts[index]].text;
    map_free(&seen);
    free(firsts);
    array_free(&all);
}
