#include "analyzer/base/units.h"

#include "analyzer/base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct readable readable_duration(int64_t nanoseconds)
{
    static const struct {
        const char *name;
        double size;
    } units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"min", 60e9}, {"h", 3600e9}};
    struct readable result;
    size_t unit = 0;

    while (unit + 1 < COUNT_OF(units) && (double)nanoseconds / units[unit].size >= 999.5)
        unit++;

    double value = (double)nanoseconds / units[unit].size;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;

    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, value, units[unit].name);
    return result;
}

struct readable readable_count(int64_t count)
{
    struct readable result = {{0}};
    char digits[24], *next = result.text;
    int size = snprintf(digits, sizeof digits, "%" PRId64, count);

    for (int index = 0; index < size; index++) {
        if (index > (count < 0) && (size - index) % 3 == 0)
            *next++ = ',';
        *next++ = digits[index];
    }
    return result;
}

struct readable readable_share(int64_t part, int64_t whole)
{
    struct readable result;

    snprintf(result.text, sizeof result.text, "%.1f%%",
             whole > 0 ? 100.0 * (double)part / (double)whole : 0);
    return result;
}

const char *plural(int64_t count, const char *one, const char *many)
{
    return count == 1 ? one : many;
}

const char *file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}
