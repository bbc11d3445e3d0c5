#include "analyzer/views/small.h"

#include "analyzer/transform/reduce.h"
#include "analyzer/views/functions.h"
#include "analyzer/views/summary.h"

void profile_hide_small(struct profile *profile, uint32_t metric, double share)
{
    bool *hidden = memory_allocate(profile->functions.count, sizeof *hidden);
    struct function_table table;
    int64_t whole = sum_of_metric(profile, metric);

    function_table_build(&table, profile);
    for (size_t index = 0; index < table.count; index++)
        hidden[index] =
            table.rows[table.ranks[index]].total[metric] < amount_round(share * (double)whole);
    function_table_free(&table);
    profile_reduce(profile, &(struct reduction){.hidden = hidden});
    free(hidden);
}
