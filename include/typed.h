// Words and amounts as people type them, which the runtime and the commands must read alike.
//
// Letter case does not matter, nor do blanks around a value or before its unit. For the runtime's
// sake, nothing here uses libc or floating point.
#ifndef CPROF_TYPED_H
#define CPROF_TYPED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool typed_is_blank(char character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

static inline const char *typed_after_blanks(const char *text)
{
    while (typed_is_blank(*text))
        text++;
    return text;
}

// The size of `text` without the blanks at its end.
static inline size_t typed_size(const char *text)
{
    size_t size = 0;

    for (size_t at = 0; text[at] != '\0'; at++)
        size = typed_is_blank(text[at]) ? size : at + 1;
    return size;
}

// The same without a line's end alone, for a path, whose spaces count.
static inline size_t typed_line_size(const char *text)
{
    size_t size = 0;

    for (size_t at = 0; text[at] != '\0'; at++)
        size = text[at] == '\r' || text[at] == '\n' ? size : at + 1;
    return size;
}

// Characters that mean the same fold to one: "A" and "a"; a hyphen, an underscore and a space.
static inline int typed_fold(char character)
{
    if (character == '_' || character == ' ')
        return '-';
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

// What follows `name` at the start of `text`; or NULL, as it is if `name` is.
static inline const char *typed_after_name(const char *text, const char *name)
{
    for (; name != NULL && *name != '\0'; name++, text++) {
        if (typed_fold(*text) != typed_fold(*name))
            return NULL;
    }
    return name != NULL ? text : NULL;
}

static inline bool typed_equals(const char *text, const char *name)
{
    const char *rest = typed_after_name(typed_after_blanks(text), name);

    return rest != NULL && *typed_after_blanks(rest) == '\0';
}

static inline bool typed_switch(const char *text, bool *is_on)
{
    static const char words[][6] = {"0", "1", "no", "yes", "n", "y", "off", "on", "false", "true"};

    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (typed_equals(text, words[i])) {
            *is_on = i % 2;
            return true;
        }
    }
    return false;
}

enum typed_dimension { TYPED_COUNT, TYPED_RATE, TYPED_BYTES, TYPED_TIME };

// In ones, hertz, bytes or nanoseconds; 0 if the dimension has no such unit. Sizes are binary
// however they are spelt, so "kB" is 1,024 bytes.
static inline uint64_t typed_unit(const char *text, enum typed_dimension dimension)
{
    static const struct {
        enum typed_dimension dimension;
        uint64_t size;
        char names[6][13];
    } units[] = {
        {TYPED_COUNT, 1000, {"k"}},
        {TYPED_COUNT, 1000000, {"m"}},
        {TYPED_COUNT, 1000000000, {"g"}},
        {TYPED_RATE, 1, {"hz"}},
        {TYPED_RATE, 1000, {"k", "khz"}},
        {TYPED_BYTES, 1, {"b", "byte", "bytes"}},
        {TYPED_BYTES, 1 << 10, {"k", "kb", "kib"}},
        {TYPED_BYTES, 1 << 20, {"m", "mb", "mib"}},
        {TYPED_BYTES, 1 << 30, {"g", "gb", "gib"}},
        {TYPED_TIME, 1, {"ns", "nsec", "nanosecond", "nanoseconds"}},
        {TYPED_TIME, 1000, {"us", "µs", "μs", "usec", "microsecond", "microseconds"}},
        {TYPED_TIME, 1000000, {"ms", "msec", "millisecond", "milliseconds"}},
        {TYPED_TIME, 1000000000, {"s", "sec", "secs", "second", "seconds"}},
        {TYPED_TIME, 60000000000, {"m", "min", "mins", "minute", "minutes"}},
        {TYPED_TIME, 3600000000000, {"h", "hr", "hour", "hours"}},
    };

    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        for (size_t at = 0; units[i].dimension == dimension && at < 6; at++) {
            if (units[i].names[at][0] != '\0' && typed_equals(text, units[i].names[at]))
                return units[i].size;
        }
    }
    return 0;
}

static inline bool typed_is_digit(char character)
{
    return character >= '0' && character <= '9';
}

// Reads "10us", "1.5 GB" or "4k". A number without a unit counts `implied_unit`; if that is 0,
// only zero may go without one. What is finer than the dimension's smallest unit is dropped.
static inline bool typed_amount(const char *text, enum typed_dimension dimension,
                                uint64_t implied_unit, uint64_t *amount)
{
    uint64_t whole = 0, billionths = 0;
    bool has_digits = false, is_zero = true;
    const char *at = typed_after_blanks(text);

    for (; typed_is_digit(*at) && whole < INT64_MAX / 10; at++, has_digits = true)
        whole = whole * 10 + (uint64_t)(*at - '0');
    at += *at == '.';
    for (uint64_t place = 100000000; typed_is_digit(*at); at++, place /= 10, has_digits = true) {
        billionths += (uint64_t)(*at - '0') * place;
        is_zero &= *at == '0';
    }
    uint64_t unit = *typed_after_blanks(at) != '\0' ? typed_unit(at, dimension)
                    : whole == 0 && is_zero         ? 1
                                                    : implied_unit;

    if (!has_digits || unit == 0 || whole >= INT64_MAX / 10 || whole >= INT64_MAX / unit)
        return false;
    *amount =
        whole * unit + unit / 1000000000 * billionths + unit % 1000000000 * billionths / 1000000000;
    return true;
}

// Reads a whole number of `unit`s: "4000", "4,000", "4_000" or, with a unit, "1.5k". A point needs
// a unit and a separator forbids one, since "4.000" and "1,500k" each have two readings.
static inline bool typed_whole(const char *text, enum typed_dimension dimension, uint64_t unit,
                               uint64_t *number)
{
    const char *at = typed_after_blanks(text), *group = at;
    bool is_grouped = false;
    uint64_t amount;

    for (*number = 0; typed_is_digit(*at) && *number < INT64_MAX / 10;) {
        *number = *number * 10 + (uint64_t)(*at++ - '0');
        if ((*at == ',' || *at == '_') && (is_grouped ? at - group == 3 : at - group <= 3)) {
            is_grouped = true;
            group = ++at;
        }
    }
    if (*typed_after_blanks(at) == '\0')
        return is_grouped ? at - group == 3 : at != group;
    if (!typed_amount(text, dimension, 0, &amount))
        return false;
    *number = amount / unit;
    return *number != 0 && amount % unit == 0;
}

#endif
