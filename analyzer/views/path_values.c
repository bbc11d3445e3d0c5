#include "analyzer/views/path_values.h"

int64_t *path_selves(const struct profile *profile, uint32_t metric)
{
    int64_t *values = memory_allocate(profile->paths.count, sizeof *values);

    for (size_t tally = 0; tally < profile->values[metric].count; tally++)
        amount_add(&values[profile->tallies.items[tally].path],
                   profile->values[metric].items[tally]);
    return values;
}

void paths_add_callees(const struct profile *profile, int64_t *values)
{
    for (size_t path = profile->paths.count; path-- > 0;) {
        if (profile->paths.items[path].parent != NONE)
            amount_add(&values[profile->paths.items[path].parent], values[path]);
    }
}
