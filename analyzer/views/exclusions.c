#include "analyzer/views/exclusions.h"

#include "analyzer/views/summary.h"

#include <string.h>

// A function is tiny if a call takes less than this many times what the hooks add to it.
enum { TINY_IN_HOOK_COSTS = 10, LEAST_TINY_NS = 100 };

// It is worth a flag if it also has this many calls, and one in so many of all calls.
enum { LEAST_CALLS = 1000, RAREST_CALLS = 1000, RAREST_UNTIMED_CALLS = 100 };

struct chooser {
    struct exclusions *exclusions;
    const struct function_table *functions;
    int64_t least_calls;
};

static bool has_hooks(const struct function_row *row)
{
    return !row->function->is_marker && !row->function->is_uncounted &&
           row->function->kind == FUNCTION_NATIVE;
}

static bool is_tiny(const struct chooser *chooser, const struct function_row *row)
{
    if (row->function->is_throttled)
        return true;
    if (chooser->exclusions->tiny_ns == 0)
        return row->calls >= chooser->least_calls;
    // Samples miss a rare function, which says nothing of its size.
    if (row->max_ns == 0 && row->calls < LEAST_CALLS)
        return false;
    return row->calls > 0 && !row->lacks_paths &&
           row->total[chooser->exclusions->metric] / row->calls < chooser->exclusions->tiny_ns;
}

static bool is_wanted(const struct chooser *chooser, size_t index)
{
    const struct function_row *row = &chooser->functions->rows[index];

    return chooser->exclusions->verdicts[index] != EXCLUSION_CHOSEN && has_hooks(row) &&
           (row->calls >= chooser->least_calls || row->function->is_throttled) &&
           is_tiny(chooser, row);
}

// The compiler knows a wrapper by its own name and file.
static const char *compiled_name(const struct function *function)
{
    return function->linked_name ?: function->name;
}

static const char *compiled_file(const struct function *function)
{
    return function->linked_name ? function->linked_file : function->source.file;
}

static bool holds(const struct function *function, const char *word, bool is_file)
{
    const char *text = is_file ? compiled_file(function) : compiled_name(function);

    return text && strstr(text, word);
}

// Commas part the words, and the shell must be able to take them between single quotes.
static bool can_be_written(const char *word)
{
    for (const char *next = word; *next != '\0'; next++) {
        if (*next < ' ' || *next > '~' || strchr(",'\\$", *next))
            return false;
    }
    return *word != '\0';
}

// Takes the word if it is safe, and leaves out at least `least` functions that are wanted.
static bool try_word(struct chooser *chooser, const char *word, bool is_file, size_t least)
{
    const struct function_table *functions = chooser->functions;
    size_t wanted = 0;

    if (!word || !can_be_written(word))
        return false;
    for (size_t index = 0; index < functions->count; index++) {
        const struct function_row *row = &functions->rows[index];

        if (!has_hooks(row) || !holds(row->function, word, is_file))
            continue;
        if (!is_tiny(chooser, row))
            return false;
        wanted += is_wanted(chooser, index);
    }
    if (wanted < least)
        return false;
    for (size_t index = 0; index < functions->count; index++) {
        if (has_hooks(&functions->rows[index]) &&
            holds(functions->rows[index].function, word, is_file))
            chooser->exclusions->verdicts[index] = EXCLUSION_CHOSEN;
    }
    if (is_file)
        array_append(&chooser->exclusions->files, word);
    else
        array_append(&chooser->exclusions->names, word);
    return true;
}

// The size of a name without the template arguments at its end.
static size_t size_before_arguments(const char *name)
{
    size_t size = strlen(name), depth = 0;

    while (size > 0 && (depth > 0 || name[size - 1] == '>')) {
        size--;
        depth += name[size] == '>';
        depth -= name[size] == '<';
        if (depth == 0)
            break;
    }
    return depth == 0 ? size : strlen(name);
}

// gcc may spell its type otherwise.
static bool is_conversion(const char *name)
{
    return strstr(name, "operator ") && !strstr(name, "operator new") &&
           !strstr(name, "operator delete");
}

// gcc spells template arguments, lambdas and unnamed scopes its own way, so the word is the part
// of the name after the last of them: "::size" for "std::vector<int>::size". NULL if none will do.
static const char *word_for_name(struct arena *arena, const struct function *function)
{
    const char *name = compiled_name(function), *operator_name = strstr(name, "operator");
    size_t end = size_before_arguments(name), start = end;

    if (function_is_nameless(function) || is_conversion(name))
        return NULL;
    while (operator_name && strstr(operator_name + 1, "operator"))
        operator_name = strstr(operator_name + 1, "operator");
    if (operator_name && !strstr(operator_name, "::")) {
        start = operator_name - name;
        end = end > start + strlen("operator") ? end : strlen(name);
    }
    while (start > 0 && !strchr(">)}", name[start - 1]))
        start--;
    return arena_copy(arena, name + start, end - start);
}

void exclusions_build(struct exclusions *exclusions, const struct profile *profile,
                      const struct function_table *functions)
{
    struct summary summary = summarize(profile);
    struct chooser chooser = {exclusions, functions, 0};
    bool has_times = summary.total_ns > 0;

    *exclusions = (struct exclusions){
        .verdicts = memory_allocate(functions->count, sizeof *exclusions->verdicts),
        .metric = profile_has_metric(profile, METRIC_CPU) ? METRIC_CPU : METRIC_TIME,
        .call_cost_ns =
            (double)summary.overhead_ns / (double)amount_max(summary.recorded_calls, 1)};
    if (has_times)
        exclusions->tiny_ns =
            amount_max(amount_round(exclusions->call_cost_ns * TINY_IN_HOOK_COSTS), LEAST_TINY_NS);
    chooser.least_calls =
        amount_max(summary.calls / (has_times ? RAREST_CALLS : RAREST_UNTIMED_CALLS), LEAST_CALLS);

    // gcc sees a path as it was given to it, so only the file's own name is sure to be in it.
    for (size_t index = 0; index < functions->count; index++) {
        const char *file = compiled_file(functions->rows[index].function);

        if (file && is_wanted(&chooser, index))
            try_word(&chooser, file_name_of(file), true, 2);
    }
    for (size_t index = 0; index < functions->count; index++) {
        const struct function *function = functions->rows[index].function;

        if (is_wanted(&chooser, index) &&
            !try_word(&chooser, word_for_name(&exclusions->arena, function), false, 1) &&
            !(compiled_file(function) &&
              try_word(&chooser, file_name_of(compiled_file(function)), true, 1)))
            exclusions->verdicts[index] = EXCLUSION_BLOCKED;
    }
}

void exclusions_free(struct exclusions *exclusions)
{
    array_free(&exclusions->files);
    array_free(&exclusions->names);
    free(exclusions->verdicts);
    arena_free(&exclusions->arena);
}
