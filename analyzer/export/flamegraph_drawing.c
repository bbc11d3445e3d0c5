// The picture is complete without its script, with tooltips. The script adds zooming and searching,
// and shares the geometry below through the root's attributes.
#include "analyzer/export/flamegraph_drawing.h"

#include "analyzer/encode/escape.h"
#include "analyzer/encode/layout.h"
#include "analyzer/export/compact_labels.h"
#include "analyzer/export/flamegraph_index.h"
#include "analyzer/export/format.h"
#include "analyzer/export/script.h"
#include "analyzer/model/labels.h"

#include <inttypes.h>

// The text of the style sheet and the scripts. The build generates the definitions.
extern const char asset_flamegraph_css[], asset_flamegraph_search_js[], asset_flamegraph_js[];

// In pixels.
enum { WIDTH = 1200, MARGIN = 12, HEADER_HEIGHT = 84, ROW_HEIGHT = 18, LABEL_PADDING = 4 };
enum { LEGEND_HEIGHT = 20, SWATCH_SIZE = 12 };
#define CHARACTER_WIDTH 7.25

#define WAITING_COLOUR "#8cc8ff"

// These bound the file's size, whatever the profile's.
enum { MOST_FRAMES = 10000, MOST_ROWS = 500, LONGEST_NAME = 200, LONGEST_HEADING = 100 };

enum { SHORTEST_LABEL = 4 };

struct drawing {
    struct writer *out;
    const struct flamegraph *graph;
    const struct stacks *stacks;
    int64_t least_total; // of a frame that is drawn
    uint32_t rows;
    unsigned top; // of the first row
    bool omits_frames;
    uint32_t *name_numbers; // by node, in the search's index
    struct compact_labels labels;
    struct writer scratch;
};

static bool is_drawn(const struct drawing *drawing, const struct stack_walk *walk)
{
    return walk->node == 0 ||
           (walk->depth < MOST_ROWS &&
            drawing->stacks->nodes.items[walk->node].total >= drawing->least_total);
}

// Moves on to the next frame that is drawn, from one that is.
static bool step_to_drawn(struct drawing *drawing, struct stack_walk *walk)
{
    while (stacks_step(drawing->stacks, walk)) {
        if (walk->leaving)
            continue;
        if (is_drawn(drawing, walk))
            return true;
        drawing->omits_frames |= drawing->stacks->nodes.items[walk->node].total > 0;
        walk->leaving = true;
    }
    return false;
}

static int compare_descending(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)right, *(const int64_t *)left);
}

// Keeps the widest frames. None is wider than its parent, so they form a tree.
static void choose_frames(struct drawing *drawing)
{
    ARRAY(int64_t) totals = {0};

    drawing->least_total = 1;
    for (struct stack_walk walk = {0}; step_to_drawn(drawing, &walk);)
        array_append(&totals, drawing->stacks->nodes.items[walk.node].total);
    if (totals.count > MOST_FRAMES) {
        array_sort(&totals, compare_descending);
        drawing->least_total = amount_sum(totals.items[MOST_FRAMES], 1);
    }
    array_free(&totals);

    drawing->rows = 1;
    for (struct stack_walk walk = {0}; step_to_drawn(drawing, &walk);)
        drawing->rows = amount_max(drawing->rows, walk.depth + 1);
}

static void write_fitted_xml(struct drawing *drawing, const char *text, int width)
{
    writer_cut(&drawing->scratch, 0);
    write_fitted(&drawing->scratch, text, width, KEEP_START);
    write_xml(drawing->out, writer_text(&drawing->scratch));
}

static void write_name_xml(struct drawing *drawing, const char *name, int width)
{
    writer_cut(&drawing->scratch, 0);
    write_fitted_name(&drawing->scratch, name, width);
    write_xml(drawing->out, writer_text(&drawing->scratch));
}

static void write_warnings_note(struct writer *out, const struct headline *headline)
{
    int64_t count = headline->warning_count;

    write_format(out, "<tspan id=\"warnings\">%s%" PRId64 " %s<title>",
                 headline->complete ? "" : "Incomplete: ", count,
                 plural(count, "warning", "warnings"));
    for (int64_t index = 0; index < count && index < MOST_WARNINGS_SHOWN; index++) {
        write_xml(out, headline->warnings[index]);
        write_character(out, '\n');
    }
    write_string(out, "</title></tspan>");
}

static void write_heading(struct drawing *drawing)
{
    struct writer *out = drawing->out;
    const struct headline *headline = &drawing->graph->headline;

    write_format(out, "<text id=\"heading\" x=\"%d\" y=\"26\">", MARGIN);
    write_fitted_xml(drawing, headline->title, LONGEST_HEADING);
    write_format(out, "</text>\n<text id=\"summary\" x=\"%d\" y=\"48\">", MARGIN);
    array_each(fact, &headline->facts) {
        write_xml(out, *fact);
        write_string(out, fact == &array_last(&headline->facts) ? ". " : "; ");
    }
    if (drawing->omits_frames)
        write_string(out, "The narrowest or deepest frames are left out. ");
    if (headline->warning_count > 0)
        write_warnings_note(out, headline);
    write_format(out, "</text>\n<text id=\"details\" x=\"%d\" y=\"72\">", MARGIN);
    write_xml(out, drawing->graph->caption);
    write_string(out, "</text>\n");
}

// Its lines lie between the heading and the frames.
static void write_legend(struct drawing *drawing)
{
    struct writer *out = drawing->out;
    int top = HEADER_HEIGHT;

    if (drawing->graph->shows_waiting) {
        write_format(out,
                     "<g id=\"legend\"><rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" "
                     "fill=\"" WAITING_COLOUR "\"/><text x=\"%d\" y=\"%d\">Waiting in the function "
                     "itself: blocked, or without a processor.</text></g>\n",
                     MARGIN, top, SWATCH_SIZE, SWATCH_SIZE, MARGIN + SWATCH_SIZE + LABEL_PADDING,
                     top + SWATCH_SIZE - 2);
        top += LEGEND_HEIGHT;
    }
    if (drawing->graph->note) {
        write_format(out, "<text id=\"note\" x=\"%d\" y=\"%d\">", MARGIN, top + SWATCH_SIZE - 2);
        write_xml(out, drawing->graph->note);
        write_string(out, "</text>\n");
    }
}

static const struct compact_label *compact_label_of(struct drawing *drawing,
                                                    struct frame_look *look)
{
    uint32_t index = compact_labels_add(&drawing->labels, writer_text(&look->label));

    return &drawing->labels.all.items[index];
}

// Or else the shortest.
static const char *form_that_fits(struct drawing *drawing, struct frame_look *look, int room)
{
    const struct compact_label *compact = compact_label_of(drawing, look);
    const char *form = compact->label;

    for (size_t index = 0; index < compact->count && layout_width(form) > room; index++)
        form = compact->forms[index];
    return form;
}

static void fit_labels(struct drawing *drawing)
{
    bool *is_added = memory_allocate(drawing->stacks->nodes.count, sizeof *is_added);

    for (struct stack_walk walk = {0}; step_to_drawn(drawing, &walk);) {
        if (is_added[drawing->name_numbers[walk.node]])
            continue;

        struct frame_look look = frame_look_of(drawing->graph, walk.node);

        is_added[drawing->name_numbers[walk.node]] = true;
        compact_label_of(drawing, &look);
        frame_look_free(&look);
    }
    free(is_added);
    compact_labels_fit(&drawing->labels);
}

// Three lines: the name, the figures, the source.
static void write_tooltip(struct drawing *drawing, struct frame_look *look)
{
    struct writer *out = drawing->out;
    const struct function *function = look->function;

    write_string(out, "<title>");
    write_name_xml(drawing,
                   function && layout_width(function_label(function)) <= LONGEST_NAME
                       ? function_label(function)
                       : form_that_fits(drawing, look, LONGEST_NAME),
                   LONGEST_NAME);
    write_character(out, '\n');
    write_xml(out, writer_text(&look->figures));
    if (function && function->source.file) {
        write_character(out, '\n');
        write_fitted_xml(drawing, file_name_of(function->source.file), LONGEST_NAME);
        write_format(out, ":%u", function->source.line);
    } else if (look->module) {
        write_character(out, '\n');
        write_fitted_xml(drawing, look->module, LONGEST_NAME);
    }
    write_string(out, "</title>");
}

static double pixels(const struct drawing *drawing, int64_t value)
{
    int64_t whole = drawing->stacks->nodes.items[0].total;

    return (WIDTH - 2 * MARGIN) * (double)value / (double)amount_max(whole, 1);
}

static void write_shapes(struct drawing *drawing, const struct stack_walk *walk, int64_t start,
                         struct frame_look *look)
{
    struct writer *out = drawing->out;
    const struct stack *node = &drawing->stacks->nodes.items[walk->node];
    double left = MARGIN + pixels(drawing, start);
    double width = walk->node == 0 ? WIDTH - 2 * MARGIN : pixels(drawing, node->total);
    int room = (int)((width - 2 * LABEL_PADDING) / CHARACTER_WIDTH);
    unsigned top = drawing->top + walk->depth * ROW_HEIGHT;

    write_format(out, "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"", left, top,
                 width, ROW_HEIGHT - 1);
    write_string(out, look->colour.bytes.count > 0 ? writer_text(&look->colour) : "#cfd4da");
    write_string(out, "\"/>");
    if (look->waiting > 0) // at the right end, where no callee is below it
        write_format(out,
                     "<rect class=\"waiting\" data-total=\"%" PRId64 "\" x=\"%.2f\" y=\"%u\" "
                     "width=\"%.2f\" height=\"%d\" fill=\"" WAITING_COLOUR "\"/>",
                     look->waiting, left + width - pixels(drawing, look->waiting), top,
                     pixels(drawing, look->waiting), ROW_HEIGHT - 1);
    write_format(out, "<text x=\"%.2f\" y=\"%u\">", left + LABEL_PADDING, top + 13);
    if (room >= SHORTEST_LABEL)
        write_name_xml(drawing, form_that_fits(drawing, look, room), room);
    write_string(out, "</text>");
}

static void write_frame(struct drawing *drawing, const struct stack_walk *walk, int64_t start)
{
    const struct stack *node = &drawing->stacks->nodes.items[walk->node];
    struct frame_look look = frame_look_of(drawing->graph, walk->node);

    write_format(drawing->out,
                 "<g class=\"frame%s\" data-depth=\"%u\" data-start=\"%" PRId64
                 "\" data-total=\"%" PRId64 "\" data-name=\"%u\" data-label=\"",
                 pixels(drawing, node->total) >= LABEL_PADDING ? " wide" : "", walk->depth, start,
                 node->total, drawing->name_numbers[walk->node]);
    write_name_xml(drawing, form_that_fits(drawing, &look, LONGEST_NAME), LONGEST_NAME);

    const struct compact_label *compact = compact_label_of(drawing, &look);

    for (size_t index = 0; index < compact->count; index++) {
        write_string(drawing->out, index == 0 ? "\" data-compact=\"" : "&#10;");
        write_xml(drawing->out, compact->forms[index]);
    }
    write_string(drawing->out, "\">");
    write_tooltip(drawing, &look);
    write_shapes(drawing, walk, start, &look);
    write_string(drawing->out, "</g>\n");
    frame_look_free(&look);
}

static void write_frames(struct drawing *drawing)
{
    int64_t next_start[MOST_ROWS + 1] = {0}; // by depth
    struct stack_walk walk = {0};

    write_string(drawing->out, "<g id=\"frames\">\n");
    do {
        write_frame(drawing, &walk, next_start[walk.depth]);
        next_start[walk.depth + 1] = next_start[walk.depth];
        amount_add(&next_start[walk.depth], drawing->stacks->nodes.items[walk.node].total);
    } while (step_to_drawn(drawing, &walk));
    write_string(drawing->out, "</g>\n");
}

void flamegraph_draw(struct writer *out, const struct flamegraph *graph)
{
    static const char *const scripts[] = {asset_search_js, asset_shortening_js,
                                          asset_flamegraph_search_js, asset_flamegraph_js};
    struct drawing drawing = {.out = out, .graph = graph, .stacks = graph->stacks};

    drawing.top = HEADER_HEIGHT + LEGEND_HEIGHT * (graph->shows_waiting + (graph->note != NULL));
    choose_frames(&drawing);

    write_format(out,
                 "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                 "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
                 "data-margin=\"%d\" data-label-padding=\"%d\" data-character-width=\"%.2f\" "
                 "data-shortest-label=\"%d\"%s>\n<style><![CDATA[\n%s]]></style>\n"
                 "<rect id=\"background\" width=\"100%%\" height=\"100%%\" fill=\"#fdfcfa\"/>\n",
                 WIDTH, drawing.top + drawing.rows * ROW_HEIGHT + MARGIN, MARGIN, LABEL_PADDING,
                 CHARACTER_WIDTH, SHORTEST_LABEL,
                 graph->total_of_side ? " class=\"comparison\"" : "", asset_flamegraph_css);
    write_format(out, "<g id=\"header\"><rect width=\"100%%\" height=\"%u\" fill=\"#fdfcfa\"/>\n",
                 drawing.top);
    write_heading(&drawing);
    write_legend(&drawing);
    write_string(out, "</g>\n");
    drawing.name_numbers = flamegraph_write_index(out, graph);
    fit_labels(&drawing);
    write_frames(&drawing);
    write_string(out, "<script><![CDATA[\n");
    write_joined_modules(out, scripts, COUNT_OF(scripts));
    write_string(out, "]]></script>\n</svg>\n");

    compact_labels_free(&drawing.labels);
    free(drawing.name_numbers);
    writer_finish(&drawing.scratch);
}
