#include "analyzer/elf/suffix.h"

#include <string.h>

#include "analyzer/base/memory.h"

enum suffix_kind { SUFFIX_UNKNOWN, SUFFIX_NUMBER, SUFFIX_CLONE, SUFFIX_UNIQUE };

static const struct {
    const char *word;
    enum suffix_kind kind;
} known_suffixes[] = {
    {"cold", SUFFIX_CLONE},    {"constprop", SUFFIX_CLONE},   {"isra", SUFFIX_CLONE},
    {"part", SUFFIX_CLONE},    {"clone", SUFFIX_CLONE},       {"localalias", SUFFIX_CLONE},
    {"__part", SUFFIX_CLONE},  {"specialized", SUFFIX_CLONE}, {"argprom", SUFFIX_CLONE},
    {"argelim", SUFFIX_CLONE}, {"lto_priv", SUFFIX_UNIQUE},   {"llvm", SUFFIX_UNIQUE},
    {"__uniq", SUFFIX_UNIQUE},
};

// Classifies the last `.word` of the first `*length` bytes, and takes it off.
static enum suffix_kind take_suffix(const char *symbol, size_t *length)
{
    const char *dot = memrchr(symbol, '.', *length);
    if (!dot || dot == symbol)
        return SUFFIX_UNKNOWN;
    const char *word = dot + 1;
    size_t size = (size_t)(symbol + *length - word);
    *length = (size_t)(dot - symbol);

    if (size > 0 && strspn(word, "0123456789") >= size)
        return SUFFIX_NUMBER;
    for (size_t i = 0; i < COUNT_OF(known_suffixes); i++)
        if (strlen(known_suffixes[i].word) == size && !memcmp(known_suffixes[i].word, word, size))
            return known_suffixes[i].kind;
    return SUFFIX_UNKNOWN;
}

struct name_parts split_suffixes(const char *symbol)
{
    size_t length = *symbol ? 1 + strcspn(symbol + 1, "@") : 0;
    struct name_parts parts = {.base_length = length, .stem_length = length};

    for (enum suffix_kind kind; (kind = take_suffix(symbol, &length)) != SUFFIX_UNKNOWN;) {
        if (kind == SUFFIX_CLONE) {
            parts.is_clone = true;
            parts.stem_length = length;
        }
        // A number goes with the word before it, so `._omp_fn.0` stays whole. Straight after the
        // name, it marks a nested function or one that clang's LTO renamed.
        if (kind != SUFFIX_NUMBER || !memchr(symbol, '.', length))
            parts.base_length = length;
    }
    return parts;
}

struct name_parts split_go_suffix(const char *symbol)
{
    const char *dot = strrchr(symbol, '.');
    size_t length = strlen(symbol);
    bool has_suffix = dot && dot != symbol && strcmp(dot, ".abi0") == 0;
    return (struct name_parts){has_suffix ? (size_t)(dot - symbol) : length, length, false};
}
