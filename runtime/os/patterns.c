#include "runtime/os/patterns.h"

#include <string.h>

#include "thunk_symbol.h"
#include "typed.h"

// Blanks at either end are no part of a pattern.
static bool is_end(const char *pattern)
{
    pattern = typed_after_blanks(pattern);
    return *pattern == '\0' || *pattern == ',';
}

// Returns what follows one element of a pattern, or NULL if `letter` does not match it.
static const char *match_one(const char *pattern, char letter)
{
    if (is_end(pattern))
        return NULL;
    if (*pattern != '[')
        return *pattern == '?' || *pattern == letter ? pattern + 1 : NULL;
    bool negated = pattern[1] == '!' || pattern[1] == '^', found = false;
    const char *at = pattern + 1 + negated;

    for (; *at != ']' && !is_end(at); at++) {
        bool is_range = at[1] == '-' && at[2] != ']' && !is_end(at + 2);

        found |= is_range ? letter >= at[0] && letter <= at[2] : letter == *at;
        at += is_range ? 2 : 0;
    }
    if (*at != ']') // never closed, so it stands for itself
        return letter == '[' ? pattern + 1 : NULL;
    return found != negated ? at + 1 : NULL;
}

// After a mismatch only the last star needs to take more, so this is at worst quadratic.
static bool match_pattern(const char *pattern, const char *name)
{
    const char *after_star = NULL, *star_took_up_to = NULL;

    while (*name != '\0' || *pattern == '*') {
        const char *next = *pattern == '*' ? NULL : match_one(pattern, *name);

        if (*pattern == '*') {
            after_star = ++pattern;
            star_took_up_to = name;
        } else if (next != NULL) {
            pattern = next;
            name++;
        } else if (after_star != NULL) {
            pattern = after_star;
            name = ++star_took_up_to;
        } else {
            return false;
        }
    }
    return is_end(pattern);
}

bool patterns_match(const char *patterns, const char *name)
{
    while (*patterns != '\0') {
        while (*patterns == ',' || typed_is_blank(*patterns))
            patterns++;
        if (*patterns != '\0' && match_pattern(patterns, name))
            return true;
        while (!is_end(patterns))
            patterns++;
    }
    return false;
}

void patterns_plain_symbol(struct text *name, const char *symbol)
{
    const char *target = thunk_target(symbol);
    size_t size = 0;

    text_cut(name, 0);
    if (target != NULL) {
        text_add(name, "_Z");
        symbol = target;
    }
    while (symbol[size] != '\0' && (size == 0 || (symbol[size] != '.' && symbol[size] != '@')))
        size++;
    text_add_bytes(name, symbol, size);
}

static void add_scope(struct text *name, const char *scope, size_t size)
{
    if (name->size != 0)
        text_add(name, "::");
    text_add_bytes(name, scope, size);
}

// The Itanium C++ ABI's abbreviations: "St" is std itself, the others are classes in it.
static const char *add_standard_scope(struct text *name, const char *at)
{
    if (*at != 'S' || at[1] < 'a' || at[1] > 'z')
        return at;
    text_add(name, at[1] == 't' ? "std" : at[1] == 'a' ? "std::allocator" : "std::basic_");
    return at + 2;
}

// Reads LENGTH NAME. Returns what follows, or NULL.
static const char *read_source_name(const char *at, const char **start, uint64_t *size)
{
    *start = string_parse_number(at + (*at == 'L'), 10, size);
    return *start != NULL && *size <= strlen(*start) ? *start + *size : NULL;
}

bool patterns_scoped_name(struct text *name, const char *symbol)
{
    const char *at = string_after(symbol, "_Z"), *last = "", *start, *next;
    uint64_t last_size = 0, size;

    if (at == NULL)
        return false;
    while (*at == 'Z') // local to a function: it goes by that function's name
        at++;
    bool is_nested = *at == 'N';

    for (at += is_nested; is_nested && (*at == 'K' || *at == 'V' || *at == 'R' || *at == 'O');)
        at++;
    text_cut(name, 0);
    at = add_standard_scope(name, at);
    while ((next = read_source_name(at, &last, &size)) != NULL) {
        bool is_anonymous = string_after(last, "_GLOBAL__N") != NULL;

        add_scope(name, is_anonymous ? "(anonymous namespace)" : last,
                  is_anonymous ? strlen("(anonymous namespace)") : size);
        last_size = size;
        for (at = next; *at == 'B' && (next = read_source_name(at + 1, &start, &size)) != NULL;)
            at = next; // an ABI tag
        if (!is_nested || *at < '0' || (*at > '9' && *at != 'L'))
            break;
    }
    if (*at == 'I') {
        text_add(name, "<");
    } else if (is_nested && (*at == 'C' || *at == 'D') && last != NULL) {
        text_add(name, *at == 'D' ? "::~" : "::");
        text_add_bytes(name, last, last_size);
    } else if ((is_nested || last_size == 0) && *at >= 'a' && *at <= 'z') {
        add_scope(name, "operator", strlen("operator"));
    }
    return true;
}
