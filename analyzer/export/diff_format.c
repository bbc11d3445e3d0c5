#include "analyzer/export/diff_format.h"

const char *presence_of(const struct compared_function *row)
{
    return !row->sides[SIDE_OLD] ? "new" : !row->sides[SIDE_NEW] ? "vanished" : "both";
}

const struct function *calling_cause(const struct comparison *comparison,
                                     const struct compared_function *row)
{
    const struct compared_stack *stacks = comparison->stacks.items;
    uint32_t caller = row->cause == NONE ? NONE : stacks[stacks[row->cause].parent].function;

    return caller == NONE || caller == comparison->pairs
               ? NULL
               : comparison->functions.items[caller].function;
}

bool is_large_enough(const struct comparison *comparison, const struct compared_function *row,
                     const struct export_options *options)
{
    const double *whole = comparison->stacks.items[0].total.values;

    return row->total.values[SIDE_OLD] >= options->least_share * whole[SIDE_OLD] ||
           row->total.values[SIDE_NEW] >= options->least_share * whole[SIDE_NEW];
}
