// Only a fork indents: C++ call chains are long, and mostly straight.
#include "analyzer/text/outline.h"

#define USUAL_LEAST_SHARE 0.01

// Deeper forks share the last indentation, and are numbered.
enum { COLUMNS_FOR_EACH_GUIDE = 8 };

enum { COLUMN_CALLS = 3 };

struct pending {
    struct branch branch;
    const char *prefix, *guides; // for its own row, and for those below it
    uint32_t depth, forks;
};

struct walk {
    const struct outline *outline;
    struct report *report;
    struct table table;
    int64_t least_total;
    size_t depth;
    ARRAY(struct pending) pending;
    struct branches children;
    ARRAY(const char *) prefixes;
    struct map prefix_index;
    bool has_small, has_deep, has_chain;
};

// Leaves the children that are to be shown, in order.
static void find_children(struct walk *walk, const struct branch *parent)
{
    struct branches *children = &walk->children;
    size_t kept = 0;

    children->rows.count = 0;
    walk->outline->expand(walk->outline->tree, parent, children);

    size_t found = children->rows.count;

    array_each(child, &children->rows) {
        if (child->figures.total >= walk->least_total)
            children->rows.items[kept++] = *child;
    }
    figures_sort(children->rows.items, kept, sizeof(struct branch), walk->report->options->sort,
                 SORT_TOTAL);
    children->rows.count =
        report_limit(walk->report, parent ? SIZE_MAX : walk->outline->usual_roots, kept);
    walk->has_small |= children->rows.count < found;
}

// There are few different prefixes, however many rows.
static const char *joined(struct walk *walk, const char *guides, const char *piece)
{
    uint32_t index =
        map_find_or_append(&walk->prefix_index, (uintptr_t)guides, (uintptr_t)piece,
                           &walk->prefixes, report_format(walk->report, "%s%s", guides, piece));

    return walk->prefixes.items[index];
}

static void push_children(struct walk *walk, const struct pending *parent)
{
    struct report *report = walk->report;
    size_t count = walk->children.rows.count;
    struct pending child = {.prefix = parent->guides,
                            .guides = parent->guides,
                            .depth = parent->depth + 1,
                            .forks = parent->forks + (count > 1)};
    bool has_room = (int)child.forks <= report->options->width / COLUMNS_FOR_EACH_GUIDE;

    walk->has_chain |= count == 1;
    for (size_t index = count; index-- > 0;) {
        bool is_last = index + 1 == count;

        if (count > 1 && !has_room && is_last) {
            child.prefix = report_format(report, "%s%u: ", parent->guides, child.forks);
        } else if (count > 1 && has_room && index + 2 >= count) {
            child.prefix = joined(walk, parent->guides, is_last ? "└ " : "├ ");
            child.guides = joined(walk, parent->guides, is_last ? "  " : "│ ");
        }
        child.branch = walk->children.rows.items[index];
        array_append(&walk->pending, child);
    }
}

static void add_row(struct walk *walk, const struct pending *node)
{
    struct report *report = walk->report;
    const struct figures *figures = &node->branch.figures;
    const struct function *function = node->branch.function, *measured = node->branch.measured;
    struct table *table = &walk->table;
    int64_t heat = walk->outline->has_self ? figures->self : figures->total;
    struct table_row row =
        function ? report_row(report, function, heat) : (struct table_row){.name = figures->name};

    row = row_with_place(row, node->branch.place);
    row.prefix = node->prefix;
    row.name_style = node->depth == 1 ? STYLE_BOLD : STYLE_PLAIN;
    if (node->depth == 1 && table->rows.count > 0)
        table_add_row(table, (struct table_row){0});
    table_add_row(table, row);
    table_add_cell(table, report_value(report, measured, figures->total).text);
    table_add_cell(table, report_share(report, figures->total).text);
    if (!function && !(walk->outline->count_heading && figures->calls > 0))
        return;
    table_add_cell(
        table, walk->outline->has_self ? report_value(report, measured, figures->self).text : "");
    if (table->columns[COLUMN_CALLS].heading)
        table_add_cell(table, report_calls(report, measured, figures->calls).text);
}

static void add_rows(struct walk *walk)
{
    find_children(walk, NULL);
    for (size_t index = walk->children.rows.count; index-- > 0;)
        array_append(&walk->pending,
                     (struct pending){walk->children.rows.items[index], "", "", 1, 0});
    while (walk->pending.count > 0) {
        struct pending node = walk->pending.items[--walk->pending.count];

        add_row(walk, &node);
        find_children(walk, &node.branch);
        if (node.depth < walk->depth)
            push_children(walk, &node);
        else
            walk->has_deep |= walk->children.rows.count > 0;
    }
}

void outline_write(const struct outline *outline)
{
    struct report *report = outline->report;
    const struct export_options *options = report->options;
    const struct table_column columns[] = {
        {outline->weight_heading, 0},
        {"%", 0},
        {outline->has_self ? report_self_heading(report) : NULL, 2},
        [COLUMN_CALLS] = {outline->count_heading ? outline->count_heading
                                                 : report_stack_calls_heading(report),
                          1}};
    bool is_of_pairs = metric_is_of_pairs(report->profile, report->metric);
    bool shows_all = options->limit == SIZE_MAX;
    double share = options->least_share >= 0 ? options->least_share
                   : shows_all               ? 0
                                             : USUAL_LEAST_SHARE;
    struct walk walk = {
        .outline = outline,
        .report = report,
        .table = table_of(columns, outline->name_heading, "Source"),
        .least_total = amount_max(amount_round(share * (double)outline->whole), is_of_pairs),
        .depth = options->depth ? options->depth
                 : shows_all    ? SIZE_MAX
                                : outline->usual_depth,
    };

    walk.table.has_stacks = outline->count_heading != NULL;
    add_rows(&walk);
    if (walk.has_chain)
        report_note(report, "A %s straight below another is its only %s shown.",
                    outline->count_heading ? "row" : "function", outline->relation);
    if (walk.has_small)
        report_note(report, "Smaller branches are left out: see --min-share and --limit.");
    if (walk.has_deep)
        report_note(report, "Branches end at --depth %zu.", walk.depth);
    report_write_table(report, &walk.table);
    array_free(&walk.prefixes);
    map_free(&walk.prefix_index);
    array_free(&walk.pending);
    array_free(&walk.children.rows);
}
