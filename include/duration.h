// Lengths of time as users write them, which the runtime and the commands must read alike.
#ifndef CPROF_DURATION_H
#define CPROF_DURATION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// In nanoseconds, or 0 for an unknown name.
static inline uint64_t duration_unit(const char *name)
{
    static const struct {
        char name[3];
        uint64_t nanoseconds;
    } units[] = {{"ns", 1},         {"us", 1000},       {"ms", 1000000},
                 {"s", 1000000000}, {"m", 60000000000}, {"h", 3600000000000}};

    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        for (size_t at = 0; name[at] == units[i].name[at]; at++) {
            if (name[at] == '\0')
                return units[i].nanoseconds;
        }
    }
    return 0;
}

// Reads "10us", "1.5s" or "5 ms". A number without a unit counts `implied_unit` nanoseconds; if
// that is 0, only zero may go without one. It uses no libc and no floating point, for the runtime.
static inline bool duration_parse(const char *text, uint64_t implied_unit, uint64_t *nanoseconds)
{
    uint64_t whole = 0;
    bool has_digits = false, is_zero = true;
    const char *at = text, *fraction;

    for (; *at >= '0' && *at <= '9' && whole < INT64_MAX / 10; at++, has_digits = true)
        whole = whole * 10 + (uint64_t)(*at - '0');
    at += *at == '.';
    for (fraction = at; *at >= '0' && *at <= '9'; at++, has_digits = true)
        is_zero &= *at == '0';
    while (*at == ' ')
        at++;
    uint64_t unit = *at != '\0' ? duration_unit(at) : whole == 0 && is_zero ? 1 : implied_unit;

    if (!has_digits || unit == 0 || whole >= INT64_MAX / 10 || whole >= INT64_MAX / unit)
        return false;
    for (*nanoseconds = whole * unit; *fraction >= '0' && *fraction <= '9'; fraction++)
        *nanoseconds += (uint64_t)(*fraction - '0') * (unit /= 10);
    return true;
}

#endif
