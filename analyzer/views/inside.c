#include "analyzer/views/inside.h"

#include "analyzer/base/search.h"
#include "analyzer/model/rows.h"
#include "analyzer/views/inside_sums.h"

// As one part in so many: of its parent, for a row of self time to be kept; and of all the extra
// time, for a row to be chosen.
enum { LEAST_SELF_SHARE = 100, LEAST_CHOSEN_SHARE = 50 };

static struct inside_row row_of_node(const struct inside_sums *sums, const struct inside_node *node)
{
    struct inside_row row = {node->function == NONE ? INSIDE_STACKLESS : INSIDE_FUNCTION,
                             node->function,
                             .ns = amount_max(node->ns, 0),
                             .calls = node->calls,
                             .blocked_ns = node->blocked_ns,
                             .preempted_ns = node->preempted_ns};
    double count = (double)sums->other_calls;

    if (sums->other_calls > 0) {
        row.typical_ns = amount_round((double)amount_max(node->others_ns, 0) / count);
        row.typical_waiting_ns =
            amount_round((double)amount_max(node->others_waiting_ns, 0) / count);
        row.typical_calls = (double)amount_max(node->others_calls, 0) / count;
    }
    return row;
}

// If the call's own figures are partial, nothing says that it did not
// run what only other calls are known to have run. That time stays in a row of self time.
static void add_functions(struct inside *inside, const struct inside_sums *sums, bool is_partial)
{
    uint32_t *rows = no_indices(sums->nodes.count);
    bool *is_used = memory_allocate(sums->nodes.count, sizeof *is_used);

    is_used[0] = true;
    for (size_t index = sums->nodes.count; index-- > 1;) {
        struct inside_row row = row_of_node(sums, &sums->nodes.items[index]);

        is_used[index] |=
            row.ns > 0 || row.calls > 0 ||
            (!is_partial && (sums->has_calls ? row.typical_calls > 0 : row.typical_ns > 0));
        is_used[sums->nodes.items[index].parent] |= is_used[index];
    }
    for (size_t index = 0; index < sums->nodes.count; index++) {
        struct inside_row row = row_of_node(sums, &sums->nodes.items[index]);

        row.parent = index == 0 ? NONE : rows[sums->nodes.items[index].parent];
        if (!is_used[index])
            continue;
        // What the slow calls did not show is still in the sums, and must not outgrow the whole.
        if (index > 0)
            row.typical_ns = amount_min(row.typical_ns, inside->rows.items[row.parent].typical_ns);
        rows[index] = array_append(&inside->rows, row);
    }
    free(is_used);
    free(rows);
}

static void take_away(int64_t *figure, int64_t part)
{
    *figure = amount_max(*figure - part, 0);
}

static void add_self_rows(struct inside *inside)
{
    size_t count = inside->rows.count;
    struct inside_row *selves = memory_allocate(count, sizeof *selves);

    array_each(row, &inside->rows) {
        if (row->parent == NONE)
            continue;

        const struct inside_row *parent = &inside->rows.items[row->parent];
        struct inside_row *self = &selves[row->parent];

        if (self->kind != INSIDE_SELF) {
            *self = *parent;
            self->kind = INSIDE_SELF;
            self->function = NONE;
            self->parent = row->parent;
            self->calls = 0;
            self->typical_calls = 0;
        }
        take_away(&self->ns, row->ns);
        take_away(&self->blocked_ns, row->blocked_ns);
        take_away(&self->preempted_ns, row->preempted_ns);
        take_away(&self->typical_ns, row->typical_ns);
        take_away(&self->typical_waiting_ns, row->typical_waiting_ns);
    }
    for (size_t index = 0; index < count; index++) {
        const struct inside_row *parent = &inside->rows.items[index], *self = &selves[index];

        if (self->kind == INSIDE_SELF &&
            (self->ns > parent->ns / LEAST_SELF_SHARE ||
             self->typical_ns > amount_max(parent->ns, parent->typical_ns) / LEAST_SELF_SHARE))
            array_append(&inside->rows, *self);
    }
    free(selves);
}

static int compare_siblings(const void *left_index, const void *right_index, void *context)
{
    const struct inside_row *rows = context;
    const struct inside_row *left = &rows[*(const uint32_t *)left_index];
    const struct inside_row *right = &rows[*(const uint32_t *)right_index];

    return COMPARE(left->parent, right->parent)
               ?: COMPARE(inside_extra(right), inside_extra(left))
               ?: COMPARE(right->ns, left->ns)
               ?: COMPARE(left, right);
}

static void order_rows(struct inside *inside)
{
    struct inside_row *rows = inside->rows.items;
    ARRAY(uint32_t) siblings = {0}, pending = {0};
    struct inside ordered = {0};

    for (uint32_t index = 1; index < inside->rows.count; index++)
        array_append(&siblings, index);
    array_sort_with(&siblings, compare_siblings, rows);
    for (array_append(&pending, 0); pending.count > 0;) {
        uint32_t index = pending.items[--pending.count];
        uint32_t place = array_append(&ordered.rows, rows[index]);
        struct inside_row *row = &ordered.rows.items[place];
        size_t end = count_leading(siblings.items, siblings.count, rows[*item].parent <= index);

        // Once a row is placed, its old `depth` holds its new index.
        rows[index].depth = place;
        row->parent = index == 0 ? NONE : rows[row->parent].depth;
        row->depth = index == 0 ? 0 : ordered.rows.items[row->parent].depth + 1;
        while (end > 0 && rows[siblings.items[end - 1]].parent == index)
            array_append(&pending, siblings.items[--end]);
    }
    array_move(&inside->rows, &ordered.rows);
    array_free(&siblings);
    array_free(&pending);
}

void inside_build(struct inside *inside, const struct profile *profile,
                  const struct slow_call *call, int64_t median_ns)
{
    const struct timeline_limits *limits = profile->timeline_limits.items;
    struct inside_sums sums = inside_sum(profile, call, median_ns);
    struct inside_node *root = &sums.nodes.items[0];

    *inside = (struct inside){.has_calls = sums.has_calls,
                              .has_typical = sums.other_calls > 0,
                              .typical_count = sums.other_calls,
                              .is_recursive = sums.is_recursive,
                              .is_thinned =
                                  limits && (limits->least_ns > 0 || limits->depth < INT64_MAX)};
    inside->is_approximate = inside->has_typical && (inside->is_thinned || sums.is_approximate);
    root->ns = amount_difference(call->duration_ns, call->ignored_ns);
    // Its own entry may be lost, and so may those of the calls that were taken from the others.
    root->calls = amount_max(root->calls, sums.has_calls);
    if (!sums.is_recursive)
        root->others_calls = sums.other_calls;
    add_functions(inside, &sums, inside->is_thinned || sums.missing_ns > 0);
    if (sums.missing_ns > 0)
        array_append(&inside->rows,
                     (struct inside_row){INSIDE_MISSING, NONE, .ns = sums.missing_ns});
    add_self_rows(inside);
    order_rows(inside);
    array_free(&sums.nodes);
}

void inside_free(struct inside *inside)
{
    array_free(&inside->rows);
}

// A row in or below which extra time was spent, that no row below it holds enough of.
struct cause {
    uint32_t row;
    int64_t ns;
};

struct choice {
    const struct inside_row *rows;
    ARRAY(struct cause) causes; // the greatest first
    bool *is_chosen, *is_on_way;
    size_t count; // of those chosen
};

static int compare_causes(const void *left_item, const void *right_item)
{
    const struct cause *left = left_item, *right = right_item;

    return COMPARE(right->ns, left->ns) ?: COMPARE(left->row, right->row);
}

static void find_causes(struct choice *choice, size_t count)
{
    const struct inside_row *rows = choice->rows;
    int64_t *extras = memory_allocate(count, sizeof *extras), whole = 0;

    for (size_t index = 0; index < count; index++) {
        if (index + 1 == count || rows[index + 1].parent != index)
            extras[index] = amount_max(inside_extra(&rows[index]), 0);
        amount_add(&whole, extras[index]);
    }
    for (uint32_t index = count; index-- > 1;) {
        if (extras[index] > whole / LEAST_CHOSEN_SHARE)
            array_append(&choice->causes, (struct cause){index, extras[index]});
        else
            amount_add(&extras[rows[index].parent], extras[index]);
    }
    // The time is spread thinly over the root's children, so the first of those stand for it.
    for (uint32_t index = 1; index < count && extras[0] > whole / 2; index++) {
        if (rows[index].parent == 0 && inside_extra(&rows[index]) > 0)
            array_append(&choice->causes, (struct cause){index, inside_extra(&rows[index])});
    }
    array_sort(&choice->causes, compare_causes);
    free(extras);
}

static void choose(struct choice *choice, uint32_t row)
{
    choice->count += !choice->is_chosen[row];
    choice->is_chosen[row] = true;
}

// The outermost row on the way to this one that a typical call hardly runs, such as the function of
// a server's rare command; or NONE.
static uint32_t first_unusual(const struct inside_row *rows, uint32_t row)
{
    uint32_t found = NONE;

    for (; rows[row].parent != NONE; row = rows[row].parent) {
        if (rows[row].typical_ns < rows[0].typical_ns / LEAST_SELF_SHARE)
            found = row;
    }
    return found;
}

// With the row at which its way leaves those of the others.
static void choose_cause(struct choice *choice, uint32_t row)
{
    uint32_t unusual = first_unusual(choice->rows, row);

    choose(choice, row);
    choose(choice, unusual != NONE ? unusual : row);
    if (choice->rows[row].kind == INSIDE_SELF)
        choose(choice, choice->rows[row].parent);
    for (; !choice->is_on_way[row]; row = choice->rows[row].parent)
        choice->is_on_way[row] = true;
    choose(choice, row);
}

// Adds one more caller to each chain that has a gap: the nearest. False if none has.
static bool choose_callers(struct choice *choice, size_t count, size_t most)
{
    size_t before = choice->count;

    for (uint32_t index = 1; index < count && choice->count < most; index++) {
        if (choice->is_chosen[index])
            choose(choice, choice->rows[index].parent);
    }
    return choice->count > before;
}

bool *inside_choose_rows(const struct inside *inside, size_t most)
{
    size_t count = inside->rows.count;
    struct choice choice = {inside->rows.items, .is_chosen = memory_allocate(count, sizeof(bool)),
                            .is_on_way = memory_allocate(count, sizeof(bool))};

    choose(&choice, 0);
    choice.is_on_way[0] = true;
    find_causes(&choice, count);
    array_each(cause, &choice.causes) {
        if (choice.count + 2 < most)
            choose_cause(&choice, cause->row);
    }
    for (uint32_t index = 1; index < count; index++) {
        if (choice.rows[index].kind == INSIDE_MISSING)
            choose(&choice, index);
    }
    while (choose_callers(&choice, count, most))
        continue;
    array_free(&choice.causes);
    free(choice.is_on_way);
    return choice.is_chosen;
}
