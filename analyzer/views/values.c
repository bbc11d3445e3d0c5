#include "analyzer/views/values.h"

#include "analyzer/base/search.h"
#include "analyzer/model/rows.h"
#include "analyzer/views/durations.h"

#include <math.h>
#include <string.h>

enum {
    PROMINENT_SHARE = 10, // a number with one part in so many of the calls or time stands alone
    LEAST_CALLS = 3,      // fewer in a group say nothing of how long such calls take
};

// So many calls of a group took about `ns`.
struct point {
    uint32_t group;
    int64_t ns, count;
};

// For one parameter.
struct builder {
    struct parameter_values *parameter;
    const struct value_row *rows;
    size_t count;
    int64_t overflows;
    uint32_t *groups; // by row
    ARRAY(struct point) points;
};

static bool is_number(const struct value_row *row)
{
    return row->key.range != NO_RANGE;
}

static void add_to_group(struct builder *work, size_t index, uint32_t number)
{
    const struct value_row *row = &work->rows[index];
    struct value_group *group = &work->parameter->groups.items[number];

    work->groups[index] = number;
    amount_add(&group->calls, row->calls);
    amount_add(&group->sum_ns, row->sum_ns);
    group->min_ns = amount_min(group->min_ns, row->min_ns);
    group->max_ns = amount_max(group->max_ns, row->max_ns);
    if (is_number(row) && row->least.order < group->least.order)
        group->least = row->least;
    if (is_number(row) && row->greatest.order > group->greatest.order)
        group->greatest = row->greatest;
}

static uint32_t new_group(struct builder *work, const struct value_row *row, enum value_kind kind)
{
    struct value_group group = {kind, row->least, row->greatest, .min_ns = INT64_MAX};

    if (kind == VALUES_ONE) {
        group.least.text = row->key.text;
        group.is_partial = row->overflows < work->overflows;
    }
    return array_append(&work->parameter->groups, group);
}

static void give_own_group(struct builder *work, size_t index)
{
    add_to_group(work, index, new_group(work, &work->rows[index], VALUES_ONE));
}

static bool is_left(const struct builder *work, size_t index)
{
    return work->groups[index] == NONE && work->rows[index].calls > 0;
}

// Neighbouring ranges, from `first` on, and their share of the calls plus their share of the time.
struct span {
    int64_t first;
    double weight;
    uint32_t group;
};

struct spans {
    ARRAY(struct span) all;
};

static int compare_spans(const void *left, const void *right)
{
    return COMPARE(((const struct span *)left)->first, ((const struct span *)right)->first);
}

// The lightest neighbours are joined first, so that rows go to where the calls and the time are.
static struct spans find_spans(const struct builder *work, size_t most)
{
    const struct parameter_values *parameter = work->parameter;
    struct spans spans = {0};
    struct map index = {0};

    for (size_t number = 0; number < work->count; number++) {
        const struct value_row *row = &work->rows[number];

        if (!is_left(work, number) || !is_number(row))
            continue;

        uint32_t span = map_find_or_append(&index, row->key.range, 0, &spans.all,
                                           (struct span){row->key.range, 0, NONE});

        spans.all.items[span].weight += (double)row->calls / (double)parameter->calls +
                                        (double)row->sum_ns / ((double)parameter->sum_ns + 1);
    }
    array_sort(&spans.all, compare_spans);
    for (; spans.all.count > most; spans.all.count--) {
        struct span *lightest = spans.all.items, *last = &array_last(&spans.all);

        for (struct span *span = lightest; span < last; span++) {
            if (span[0].weight + span[1].weight < lightest[0].weight + lightest[1].weight)
                lightest = span;
        }
        lightest->weight += lightest[1].weight;
        memmove(lightest + 1, lightest + 2, (last - lightest - 1) * sizeof *lightest);
    }
    map_free(&index);
    return spans;
}

static void group_numbers(struct builder *work, size_t most)
{
    const struct parameter_values *parameter = work->parameter;

    for (size_t index = 0; index < work->count; index++) {
        const struct value_row *row = &work->rows[index];

        if (row->key.kind == VALUES_ONE && is_number(row) &&
            (row->calls > parameter->calls / PROMINENT_SHARE ||
             row->sum_ns > parameter->sum_ns / PROMINENT_SHARE))
            give_own_group(work, index);
    }

    size_t own = parameter->groups.count;
    struct spans spans = find_spans(work, most > 2 * own ? most - own : (most + 1) / 2);

    for (size_t index = 0; index < work->count; index++) {
        const struct value_row *row = &work->rows[index];

        if (!is_left(work, index) || !is_number(row))
            continue;

        size_t begun =
            count_leading(spans.all.items, spans.all.count, item->first <= row->key.range);
        uint32_t *group = &spans.all.items[begun - 1].group;

        *group = *group != NONE ? *group : new_group(work, row, VALUES_RANGE);
        add_to_group(work, index, *group);
    }
    for (struct value_group *range = &parameter->groups.items[own];
         range < parameter->groups.items + parameter->groups.count; range++) {
        for (size_t index = 0; index < own; index++) {
            int64_t order = parameter->groups.items[index].least.order;

            range->leaves_out |= order >= range->least.order && order <= range->greatest.order;
        }
    }
    array_free(&spans.all);
}

static int compare_rows_by_time(const void *left, const void *right, void *context)
{
    const struct value_row *rows = context;
    uint32_t one = *(const uint32_t *)left, other = *(const uint32_t *)right;

    return COMPARE(rows[other].sum_ns, rows[one].sum_ns) ?: COMPARE(one, other);
}

// The values that took the most time get `most` groups, and the others one.
static void group_values(struct builder *work, size_t most)
{
    ARRAY(uint32_t) left = {0};
    uint32_t rest = NONE;

    for (uint32_t index = 0; index < work->count; index++) {
        if (is_left(work, index))
            array_append(&left, index);
    }
    array_sort_with(&left, compare_rows_by_time, (void *)work->rows);
    array_each(index, &left) {
        if (work->rows[*index].key.kind == VALUES_ONE && most > 0) {
            give_own_group(work, *index);
            most--;
            continue;
        }
        rest = rest != NONE ? rest : new_group(work, &work->rows[*index], VALUES_REST);
        add_to_group(work, *index, rest);
    }
    array_free(&left);
}

static int compare_points(const void *left_item, const void *right_item)
{
    const struct point *left = left_item, *right = right_item;

    return COMPARE(left->ns, right->ns) ?: COMPARE(left->group, right->group);
}

// Of one group. The points are in order.
static int64_t percentile(const struct builder *work, uint32_t number, int64_t calls, int percent)
{
    int64_t position = position_of_percentile(calls, percent), ns = 0;

    array_each(point, &work->points) {
        if (position > 0 && point->group == number) {
            position -= point->count;
            ns = point->ns;
        }
    }
    return ns;
}

// With square roots, a call weighs in the variance by its time, not by the square of it, and so one
// stall does not decide the result. A group's own mean is nearer to its calls than it would be to
// new ones. That is corrected for, or any argument with many values would seem to explain
// something.
static double share_explained(const struct builder *work)
{
    const struct parameter_values *parameter = work->parameter;
    double *means = memory_allocate(parameter->groups.count, sizeof *means);
    double mean = 0, in_all = 0, in_groups = 0;

    array_each(point, &work->points) {
        double sum = (double)point->count * sqrt((double)point->ns);

        mean += sum / (double)parameter->calls;
        means[point->group] += sum / (double)parameter->groups.items[point->group].calls;
    }
    array_each(point, &work->points) {
        double calls = (double)parameter->groups.items[point->group].calls;
        double root = sqrt((double)point->ns), count = (double)point->count;
        double square = count * pow(root - mean, 2);

        in_all += square;
        in_groups += calls < LEAST_CALLS
                         ? square
                         : count * pow(root - means[point->group], 2) * calls / (calls - 1);
    }
    free(means);
    return in_groups < in_all && in_all >= 1 ? 1 - in_groups / in_all : 0;
}

bool value_group_is_unknown(const struct value_group *group)
{
    return group->kind == VALUES_ONE && strcmp(group->least.text, "?") == 0;
}

static bool can_be_judged(const struct parameter_values *parameter)
{
    int64_t calls = 0;

    array_each(group, &parameter->groups) {
        if (group->calls >= LEAST_CALLS && group->kind != VALUES_REST &&
            !value_group_is_unknown(group))
            amount_add(&calls, group->calls);
    }
    return calls > parameter->calls / 2;
}

static void find_figures(struct builder *work)
{
    struct parameter_values *parameter = work->parameter;

    array_sort(&work->points, compare_points);
    parameter->explains = share_explained(work);
    parameter->is_judged = can_be_judged(parameter);
    array_each(group, &parameter->groups) {
        uint32_t number = group - parameter->groups.items;
        int64_t median_ns = percentile(work, number, group->calls, 50);
        int64_t p99_ns =
            group->calls < 100 ? group->max_ns : percentile(work, number, group->calls, 99);

        group->min_ns = amount_min(group->min_ns, group->max_ns);
        group->median_ns = amount_clamp(median_ns, group->min_ns, group->max_ns);
        group->p99_ns = amount_clamp(p99_ns, group->median_ns, group->max_ns);
    }
}

static int compare_by_time(const void *left_item, const void *right_item)
{
    const struct value_group *left = left_item, *right = right_item;

    return COMPARE(left->kind == VALUES_REST, right->kind == VALUES_REST)
               ?: COMPARE(right->sum_ns, left->sum_ns);
}

// What is no number has the greatest order.
static int compare_by_number(const void *left_item, const void *right_item)
{
    const struct value_group *left = left_item, *right = right_item;

    return COMPARE(left->kind == VALUES_REST, right->kind == VALUES_REST)
               ?: COMPARE(left->least.order, right->least.order)
               ?: compare_by_time(left, right);
}

// `merged` has one parameter's rows and bins, which `index` finds.
static struct parameter_values build_parameter(const struct profile *merged,
                                               const struct row_index *index, size_t most)
{
    const struct value_row *rows = merged->value_rows.items;
    struct parameter_values parameter = {rows->key.parameter, rows->type,
                                         .is_result = rows->key.position == POSITION_OF_RESULT};
    struct builder work = {&parameter, rows, merged->value_rows.count,
                           .groups = no_indices(merged->value_rows.count)};
    size_t numbers = 0;
    bool has_ranges = false;

    array_each(row, &merged->value_rows) {
        amount_add(&parameter.calls, row->calls);
        amount_add(&parameter.sum_ns, row->sum_ns);
        amount_add(&work.overflows, row->key.kind == VALUES_REST ? row->overflows : 0);
        numbers += is_number(row);
        has_ranges |= row->key.kind == VALUES_RANGE;
    }
    has_ranges |= numbers > most;
    if (has_ranges)
        group_numbers(&work, most);
    group_values(&work, most);
    array_each(bin, &merged->value_bins) {
        uint32_t row = rows_find(index, TABLE(value_rows), &(struct value_row){.key = bin->key});

        if (row != NONE && work.groups[row] != NONE)
            array_append(&work.points, (struct point){work.groups[row], bin->ns, bin->count});
    }
    find_figures(&work);
    array_sort(&parameter.groups, has_ranges ? compare_by_number : compare_by_time);
    array_free(&work.points);
    free(work.groups);
    return parameter;
}

static bool is_same_parameter(const struct value_key *one, const struct value_key *other)
{
    return one->function == other->function && one->position == other->position &&
           one->parameter == other->parameter;
}

static struct parameter_values merge_parameter(const struct profile *profile,
                                               const struct value_key *key, size_t most)
{
    struct profile merged = {0};
    struct row_index index = {0};

    array_each(each, &profile->value_rows) {
        struct value_row row = *each;

        row.key.process = 0;
        if (is_same_parameter(&row.key, key))
            rows_merge(&merged, TABLE(value_rows), &index, &row);
    }
    array_each(each, &profile->value_bins) {
        struct value_bin bin = *each;

        bin.key.process = 0;
        if (is_same_parameter(&bin.key, key))
            array_append(&merged.value_bins, bin);
    }

    struct parameter_values parameter = build_parameter(&merged, &index, most);

    row_index_free(&index);
    profile_free(&merged);
    return parameter;
}

static int compare_explanations(const void *left_item, const void *right_item)
{
    const struct parameter_values *left = left_item, *right = right_item;

    return COMPARE(left->is_result, right->is_result) ?: COMPARE(right->explains, left->explains);
}

void function_values_build(struct function_values *values, const struct profile *profile,
                           uint32_t function, size_t most_groups)
{
    struct map seen = {0};

    *values = (struct function_values){0};
    array_each(row, &profile->value_rows) {
        if (row->key.function != function || row->calls == 0 ||
            map_find(&seen, (uintptr_t)row->key.parameter, row->key.position) != NONE)
            continue;
        map_number(&seen, (uintptr_t)row->key.parameter, row->key.position);
        array_append(&values->parameters, merge_parameter(profile, &row->key, most_groups));
    }
    array_sort(&values->parameters, compare_explanations);
    map_free(&seen);
}

void function_values_free(struct function_values *values)
{
    array_each(parameter, &values->parameters)
        array_free(&parameter->groups);
    array_free(&values->parameters);
}
