#include "analyzer/export/diff_format.h"

#include <math.h>

const struct function *origin_function(const struct comparison *comparison,
                                       const struct compared_function *row)
{
    uint32_t caller = row->origin.caller;

    return caller == NONE ? NULL : comparison->functions.items[caller].function;
}

bool lacks_line_of_cause(const struct comparison *comparison)
{
    const struct compared_function *greatest = NULL;

    array_each(row, &comparison->functions) {
        if (row->is_cause && (!greatest || fabs(row->own) > fabs(greatest->own)))
            greatest = row;
    }
    return greatest && greatest->origin.caller == NONE && greatest->cost.verdict != VERDICT_SAME &&
           metric_holds_cpu(comparison->metric) && !comparison->is_sampled;
}

bool is_large_enough(const struct comparison *comparison, const struct compared_function *row,
                     const struct export_options *options)
{
    const double *whole = comparison->stacks.items[0].total.values;

    return row->total.values[SIDE_OLD] >= options->least_share * whole[SIDE_OLD] ||
           row->total.values[SIDE_NEW] >= options->least_share * whole[SIDE_NEW];
}
