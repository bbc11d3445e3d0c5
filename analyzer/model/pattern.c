#include "analyzer/model/pattern.h"

#include "analyzer/base/names.h"
#include "analyzer/model/labels.h"

#include <string.h>

struct pattern *pattern_create(const char *text)
{
    struct pattern *pattern = memory_allocate(1, sizeof *pattern);
    int failure = regcomp(&pattern->expression, text, REG_EXTENDED | REG_NOSUB);

    pattern->text = text;
    pattern->is_expression = failure == 0;
    if (failure) {
        char fault[100];

        regerror(failure, &pattern->expression, fault, sizeof fault);
        pattern->fault = memory_copy_string(fault);
    }
    return pattern;
}

void pattern_destroy(struct pattern *pattern)
{
    if (!pattern)
        return;
    if (pattern->is_expression)
        regfree(&pattern->expression);
    free(pattern->fault);
    free(pattern);
}

static bool equals(const struct pattern *pattern, const char *name)
{
    return name && strcmp(pattern->text, name) == 0;
}

static bool is_found_in(const struct pattern *pattern, const char *name)
{
    return name && pattern->is_expression && regexec(&pattern->expression, name, 0, NULL, 0) == 0;
}

bool pattern_mark(const struct pattern *pattern, const char *const *names, size_t count,
                  bool *marks)
{
    bool is_whole = false, found = false;

    for (size_t index = 0; index < count; index++)
        is_whole |= equals(pattern, names[index]);
    for (size_t index = 0; index < count; index++) {
        if (is_whole ? equals(pattern, names[index]) : is_found_in(pattern, names[index]))
            found = marks[index] = true;
    }
    return found;
}

// Of the names of functions that share their code, the one that fits the pattern best.
static const char *best_part(const struct pattern *pattern, const char *names, struct arena *arena)
{
    const char *best = names;

    if (!strstr(names, FOLDED_SEPARATOR) || equals(pattern, names))
        return names;
    for (const char *at = names, *end; at; at = end ? end + strlen(FOLDED_SEPARATOR) : NULL) {
        end = strstr(at, FOLDED_SEPARATOR);

        const char *part = end ? arena_copy(arena, at, end - at) : at;

        if (equals(pattern, part) || (best == names && is_found_in(pattern, part)))
            best = part;
    }
    return best;
}

// People write a method of Rust's without its brackets.
static const char *best_spelling(const struct pattern *pattern, const char *name,
                                 struct arena *arena)
{
    const char *best = name;

    for (enum method_owner owner = OF_TYPE; owner <= OF_TRAIT && !equals(pattern, best); owner++) {
        struct writer method = {0};

        if (write_as_method(&method, name, owner) &&
            (equals(pattern, writer_text(&method)) || is_found_in(pattern, writer_text(&method))))
            best = arena_copy_string(arena, writer_text(&method));
        writer_finish(&method);
    }
    return best;
}

// Template arguments name other classes, and would make a class's name match all that handles it.
static const char *best_form(const struct pattern *pattern, const char *name, struct arena *arena)
{
    struct writer bare = {0};

    write_without_template_arguments(&bare, name);

    const char *plain = best_part(pattern, arena_copy_string(arena, writer_text(&bare)), arena);

    writer_finish(&bare);
    plain = best_spelling(pattern, plain, arena);
    return strchr(pattern->text, '<') && !equals(pattern, plain) ? best_part(pattern, name, arena)
                                                                 : plain;
}

static const char *best_name(const struct pattern *pattern, const struct function *function,
                             struct arena *arena)
{
    if (equals(pattern, function->symbol) ||
        function_has_label(function, pattern->text, strlen(pattern->text)) ||
        equals(pattern, best_part(pattern, function->signature, arena)))
        return pattern->text;

    const char *name = best_form(pattern, function->name, arena);
    const char *linked =
        function->linked_name ? best_form(pattern, function->linked_name, arena) : NULL;

    return equals(pattern, linked) || (!equals(pattern, name) && is_found_in(pattern, linked))
               ? linked
               : name;
}

bool pattern_mark_functions(const struct pattern *pattern, const struct profile *profile,
                            bool *marks)
{
    size_t count = profile->functions.count;
    const char **names = memory_allocate(count, sizeof *names);
    struct arena arena = {0};

    for (size_t index = 0; index < count; index++)
        names[index] = best_name(pattern, &profile->functions.items[index], &arena);

    bool found = pattern_mark(pattern, names, count, marks);

    arena_free(&arena);
    free(names);
    return found;
}

struct nearest_name pattern_seek_nearest(const char *text)
{
    struct nearest_name nearest = nearest_name_to(text + strspn(text, " ^.*"));

    while (nearest.size > 0 && strchr("$.*()", nearest.typed[nearest.size - 1]))
        nearest.size--;
    return nearest;
}

static void consider_function(struct nearest_name *nearest, const char *name)
{
    const char *arguments = strpbrk(name, "<(");

    nearest_name_consider(nearest, name);
    for (const char *scope = name; (scope = strstr(scope, "::")); scope += 2) {
        // A scope among a template's arguments is another class's.
        if (!arguments || scope < arguments || !strpbrk(scope, ">)"))
            nearest_name_weigh(nearest, name, scope + 2);
    }
}

void pattern_consider_functions(struct nearest_name *nearest, const struct profile *profile)
{
    array_each(function, &profile->functions)
        consider_function(nearest, function->name);
}

bool pattern_fail(const struct pattern *pattern, const char *option, const char *noun,
                  struct error *error)
{
    if (pattern->is_expression)
        return error_set(error, "%s '%s' matches no %s.", option, pattern->text, noun);
    return error_set(error, "%s '%s' names no %s, and is not a regular expression: %s.", option,
                     pattern->text, noun, pattern->fault);
}
