// As in a diff of texts, the pairs keep their order. Of all such pairings, the one that leaves the
// most unchanged is found by dynamic programming.
#include "analyzer/diff/line_alignment.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/names.h"

#include <math.h>
#include <string.h>

// What a pair gains, as a share of what its lines have in common. Calls are seldom equal by chance;
// an offset often is, when a line is inserted.
#define SAME_CALLS_GAIN 1.0
#define SAME_OFFSET_GAIN 0.25

static int compare_weights(const void *left_item, const void *right_item)
{
    const struct measured_line *left = left_item, *right = right_item;

    return COMPARE(right->value, left->value) ?: COMPARE(right->calls, left->calls);
}

static int compare_places(const void *left_item, const void *right_item)
{
    const struct measured_line *left = left_item, *right = right_item;

    return strcmp(file_name_of(left->source.file), file_name_of(right->source.file))
               ?: COMPARE(left->source.line, right->source.line);
}

static void prepare(struct measured_lines *lines)
{
    if (lines->list.count > MOST_ALIGNED_LINES) {
        array_sort(&lines->list, compare_weights);
        lines->list.count = MOST_ALIGNED_LINES;
    }
    array_sort(&lines->list, compare_places);
}

static double gain_of(const struct measured_line *old, const struct measured_line *new,
                      double scale)
{
    bool is_counted = old->calls > 0 && new->calls > 0;
    double expected = scale * (is_counted ? old->calls : old->value);
    double found = is_counted ? new->calls : new->value;
    double common = fmin(expected, found),
           likeness = common > 0 ? common / fmax(expected, found) : 0;

    return common * (1 + likeness +
                     (is_counted && figures_are_equal(expected, found) ? SAME_CALLS_GAIN : 0) +
                     (old->offset == new->offset ? SAME_OFFSET_GAIN : 0));
}

struct line_pairs lines_align(struct measured_lines *old, struct measured_lines *new, double scale)
{
    prepare(old);
    prepare(new);

    const struct measured_line *olds = old->list.items, *news = new->list.items;
    size_t rows = old->list.count, columns = new->list.count;
    // The most that the lines from an old one and a new one on can gain.
    double(*best)[columns + 1] = memory_allocate(rows + 1, sizeof *best);
    struct line_pairs pairs = {0};

    for (size_t row = rows; row-- > 0;) {
        for (size_t column = columns; column-- > 0;)
            best[row][column] =
                fmax(fmax(best[row + 1][column], best[row][column + 1]),
                     best[row + 1][column + 1] + gain_of(&olds[row], &news[column], scale));
    }
    for (size_t row = 0, column = 0; row < rows || column < columns;) {
        if (row < rows && (column == columns || best[row][column] == best[row + 1][column]))
            array_append(&pairs.list, (struct line_pair){&olds[row++], NULL});
        else if (row == rows || best[row][column] == best[row][column + 1])
            array_append(&pairs.list, (struct line_pair){NULL, &news[column++]});
        else
            array_append(&pairs.list, (struct line_pair){&olds[row++], &news[column++]});
    }
    free(best);
    return pairs;
}
