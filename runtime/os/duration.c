#include "runtime/os/duration.h"

#include "runtime/os/text.h"

static uint64_t unit_named(const char *name)
{
    static const struct {
        char name[3];
        uint64_t nanoseconds;
    } units[] = {{"ns", 1},         {"us", 1000},       {"ms", 1000000},
                 {"s", 1000000000}, {"m", 60000000000}, {"h", 3600000000000}};

    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        if (string_equals(name, units[i].name))
            return units[i].nanoseconds;
    }
    return 0;
}

bool duration_parse(const char *text, uint64_t *nanoseconds)
{
    const char *digit = string_parse_number(text, 10, nanoseconds), *end;

    if (digit == NULL || *digit == '\0')
        return digit != NULL && *nanoseconds == 0;
    digit += *digit == '.';
    for (end = digit; *end >= '0' && *end <= '9';)
        end++;
    uint64_t unit = unit_named(end);

    if (unit == 0 || *nanoseconds >= INT64_MAX / unit)
        return false;
    for (*nanoseconds *= unit; digit < end; digit++)
        *nanoseconds += (*digit - '0') * (unit /= 10);
    return true;
}
