#include "analyzer/base/units.h"

#include "analyzer/base/amount.h"
#include "analyzer/base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

// As "%.*f%s" would write it, but several times faster: a tree can have millions of rows.
static struct readable fixed_point(double value, int decimals, const char *suffix)
{
    static const double scales[] = {1, 10, 100};
    int64_t scaled = amount_round(rint(fabs(value) * scales[decimals]));
    struct readable result = {{0}};
    char digits[24], *next = result.text;
    int count = 0;

    for (; scaled > 0 || count <= decimals; scaled /= 10)
        digits[count++] = (char)('0' + scaled % 10);
    if (value < 0)
        *next++ = '-';
    while (count > 0) {
        if (count == decimals)
            *next++ = '.';
        *next++ = digits[--count];
    }
    memcpy(next, suffix, strlen(suffix) + 1);
    return result;
}

struct unit {
    const char *name;
    double size;
};

static struct readable in_best_unit(int64_t amount, const struct unit *units, size_t count)
{
    size_t unit = 0;

    while (unit + 1 < count && (double)amount / units[unit].size >= 999.5)
        unit++;

    double value = (double)amount / units[unit].size;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;

    return fixed_point(value, decimals, units[unit].name);
}

struct readable readable_duration(int64_t nanoseconds)
{
    static const struct unit units[] = {{" ns", 1},  {" us", 1e3},   {" ms", 1e6},
                                        {" s", 1e9}, {" min", 60e9}, {" h", 3600e9}};

    return in_best_unit(nanoseconds, units, COUNT_OF(units));
}

struct readable readable_moment(int64_t ns)
{
    enum { NS_PER_SECOND = 1000000000 };
    struct readable moment;

    ns = amount_max(ns, 0);
    snprintf(moment.text, sizeof moment.text, "%" PRId64 ".%09" PRId64, ns / NS_PER_SECOND,
             ns % NS_PER_SECOND);
    return moment;
}

struct readable readable_bytes(int64_t bytes)
{
    static const struct unit units[] = {
        {" B", 1}, {" KiB", 0x1p10}, {" MiB", 0x1p20}, {" GiB", 0x1p30}, {" TiB", 0x1p40}};

    return in_best_unit(bytes, units, COUNT_OF(units));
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
    return fixed_point(whole > 0 ? 100.0 * (double)part / (double)whole : 0, 1, "%");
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
