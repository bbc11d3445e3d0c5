// Within a routine a line has the count of its most frequent part, as a loop's has its test's.
#include "analyzer/coverage/line_counts.h"

struct line_part {
    uint32_t line; // in the coverage
    int64_t count;
    bool is_statement;
};

struct counter {
    struct coverage *coverage;
    struct binary *binary;
    const struct flow_graph *graph;
    struct source definition; // until it has stood in for the first line
    struct sightings *inlined;
    ARRAY(struct line_part) parts;
};

static void note_inlined(struct counter *counter, uint64_t address, int64_t count)
{
    const struct inline_frame *frames;
    size_t levels = binary_frames(counter->binary, address, &frames);

    for (size_t level = 0; level + 1 < levels; level++) {
        if (!sightings_find(counter->inlined, frames[level].instance))
            sightings_add(counter->inlined, frames[level].instance, count);
    }
}

// The prologue's line is that of the opening brace, but people and gcov count the name's.
static void add_part(void *context, const struct line_start *start)
{
    struct counter *counter = context;
    struct source source = coverage_source(counter->coverage, start->source);
    int64_t count = flow_count(counter->graph, start->address);

    if (source.file && source.file == counter->definition.file)
        source = counter->definition;
    counter->definition.file = NULL;
    if (source.file)
        array_append(&counter->parts, (struct line_part){coverage_line(counter->coverage, source),
                                                         count, start->is_statement});
    if (count > 0 && start->is_statement)
        note_inlined(counter, start->address, count);
}

static int compare_parts(const void *left, const void *right)
{
    return COMPARE(((const struct line_part *)left)->line, ((const struct line_part *)right)->line);
}

// An instruction that the optimiser has moved may run although its statement does not.
static void add_line(struct covered_line *line, const struct line_part *first,
                     const struct line_part *end)
{
    bool has_statement = false, has_run = false, is_uncertain = false;
    int64_t most = 0;

    for (const struct line_part *part = first; part < end; part++) {
        has_statement |= part->is_statement;
        has_run |= part->is_statement && part->count > 0;
        is_uncertain |= part->count == COUNT_UNKNOWN;
        most = amount_max(most, part->count);
    }
    if (has_run || !has_statement)
        amount_add(&line->count, most);
    line->is_uncertain |= is_uncertain;
}

void count_lines(struct coverage *coverage, struct binary *binary, const struct flow_graph *graph,
                 const struct routine *routine, struct source definition, struct sightings *inlined)
{
    struct counter counter = {coverage, binary, graph, definition, inlined, {0}};

    binary_visit_lines(binary, routine, add_part, &counter);
    array_sort(&counter.parts, compare_parts);

    const struct line_part *parts = counter.parts.items;

    for (size_t first = 0, end = 0; first < counter.parts.count; first = end) {
        while (end < counter.parts.count && parts[end].line == parts[first].line)
            end++;
        add_line(&coverage->lines.items[parts[first].line], parts + first, parts + end);
    }
    array_free(&counter.parts);
}
