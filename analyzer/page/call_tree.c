#include "analyzer/page/call_tree.h"

#include "analyzer/model/rows.h"
#include "analyzer/views/inside.h"

// A row with no function has a negative number in its place: `Part` in call_frames.js.
enum { PART_SELF = -2, PART_STACKLESS = -3, PART_MISSING = -4, PART_LEFT_OUT = -5 };

struct ranked_row {
    uint32_t row;
    int64_t ns; // no more than its parent's, so that the parent ranks first
};

static int compare_widest_first(const void *left_item, const void *right_item)
{
    const struct ranked_row *left = left_item, *right = right_item;

    return COMPARE(right->ns, left->ns) ?: COMPARE(left->row, right->row);
}

// By row. The caller frees the result.
static bool *choose_widest(const struct inside *inside, size_t most)
{
    bool *is_kept = memory_allocate(inside->rows.count, sizeof *is_kept);
    ARRAY(struct ranked_row) ranked = {0};

    array_each(row, &inside->rows) {
        int64_t ns = row->parent == NONE || row->kind == INSIDE_MISSING
                         ? INT64_MAX
                         : amount_min(row->ns, ranked.items[row->parent].ns);

        array_append(&ranked, (struct ranked_row){row - inside->rows.items, ns});
    }
    array_sort(&ranked, compare_widest_first);
    for (size_t rank = 0; rank < ranked.count && rank < most; rank++)
        is_kept[ranked.items[rank].row] = ranked.items[rank].ns > 0;
    array_free(&ranked);
    return is_kept;
}

static int64_t id_of(const struct page_call_source *source, const struct inside_row *row)
{
    static const int64_t ids[] = {[INSIDE_SELF] = PART_SELF,
                                  [INSIDE_STACKLESS] = PART_STACKLESS,
                                  [INSIDE_MISSING] = PART_MISSING};

    return row->kind == INSIDE_FUNCTION ? source->functions[row->function] : ids[row->kind];
}

static void write_row(struct json *json, uint32_t parent, int64_t id, const struct inside_row *row)
{
    page_index(json, parent);
    json_integer(json, NULL, id);
    json_integer(json, NULL, row->ns);
    json_integer(json, NULL, row->calls);
    json_integer(json, NULL, row->blocked_ns);
    json_integer(json, NULL, row->preempted_ns);
    json_integer(json, NULL, row->typical_ns);
    json_number(json, NULL, row->typical_calls);
}

static void write_rows(struct json *json, const struct page_call_source *source,
                       const struct inside *inside, size_t most)
{
    size_t count = inside->rows.count, written = 0;
    bool *is_kept = choose_widest(inside, most);
    uint32_t *places = no_indices(count);
    struct inside_row *left_out = memory_allocate(count, sizeof *left_out); // by parent

    page_open_table(json, "rows",
                    (const char *[]){"parent", "id", "ns", "calls", "blocked", "preempted",
                                     "typical", "typicalCalls", NULL});
    for (size_t index = 0; index < count; index++) {
        const struct inside_row *row = &inside->rows.items[index];

        if (is_kept[index]) {
            places[index] = written++;
            write_row(json, index == 0 ? NONE : places[row->parent], id_of(source, row), row);
        } else if (is_kept[row->parent] && row->kind != INSIDE_SELF) {
            amount_add(&left_out[row->parent].ns, row->ns);
            amount_add(&left_out[row->parent].blocked_ns, row->blocked_ns);
            amount_add(&left_out[row->parent].preempted_ns, row->preempted_ns);
        }
    }
    for (size_t index = 0; index < count; index++) {
        if (left_out[index].ns > 0)
            write_row(json, places[index], PART_LEFT_OUT, &left_out[index]);
    }
    page_close_table(json);
    free(left_out);
    free(places);
    free(is_kept);
}

void page_write_call_tree(struct json *json, const struct page_call_source *source,
                          const struct slow_call *call, int64_t median_ns, size_t most_rows)
{
    struct inside inside;

    inside_build(&inside, source->profile, call, median_ns);
    json_open(json, "tree", '{');
    json_integer(json, "typicalCount", inside.has_typical ? inside.typical_count : 0);
    json_boolean(json, "hasCalls", inside.has_calls);
    json_boolean(json, "recursive", inside.is_recursive);
    json_boolean(json, "thinned", inside.is_thinned);
    json_boolean(json, "rough", inside.is_approximate);
    write_rows(json, source, &inside, most_rows);
    json_close(json, '}');
    inside_free(&inside);
}
