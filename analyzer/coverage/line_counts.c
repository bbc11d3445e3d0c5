// Within a routine a line has the count of its most frequent part, as a loop's has its test's.
#include "analyzer/coverage/line_counts.h"

#include "analyzer/base/search.h"

struct line_part {
    uint32_t line; // in the coverage
    int64_t count;
    bool is_statement;
    bool is_mere_jump;
};

struct counter {
    struct coverage *coverage;
    struct binary *binary;
    const struct flow_graph *graph;
    struct listing listing;
    struct source definition; // until it has stood in for the first line
    struct sightings *inlined;
    ARRAY(struct line_part) parts;
};

static void note_inlined(struct counter *counter, uint64_t address)
{
    const struct inline_frame *frames;
    int64_t count = flow_count(counter->graph, address);
    size_t levels = count > 0 ? binary_frames(counter->binary, address, &frames) : 0;

    for (size_t level = 0; level + 1 < levels; level++) {
        if (!sightings_find(counter->inlined, frames[level].instance))
            sightings_add(counter->inlined, frames[level].instance, count);
    }
}

// The first at or after `address`.
static const struct step *step_at(const struct listing *listing, uint64_t address)
{
    return listing->steps.items +
           count_leading(listing->steps.items, listing->steps.count, item->address < address);
}

static bool does_work(const struct step *step)
{
    return step->role != ROLE_BLOCK_HOOK && step->flow != FLOW_JUMP && step->flow != FLOW_NOTHING;
}

// Code has no line if it only sets up the arguments of a hook, or of a call that is inlined
// at `end`.
static bool is_lineless(const struct counter *counter, const struct step *first,
                        const struct step *end)
{
    const struct inline_frame *frames;
    const struct step *step = first;

    while (step < end && step->role == ROLE_PLAIN && step->flow == FLOW_ONWARD)
        step++;
    if (step < end)
        return step->role == ROLE_ENTRY_HOOK || step->role == ROLE_EXIT_HOOK;
    return binary_frames(counter->binary, end[-1].end, &frames) >
           binary_frames(counter->binary, first->address, &frames);
}

// A line may go on through several blocks, as a macro's does. But the hook of a block that has no
// line of its own, such as the one that all returns lead to, only seems to be part of it.
static struct line_part measure(const struct counter *counter, const struct line_start *start)
{
    const struct step *end = step_at(&counter->listing, start->end);
    struct line_part part = {.count = flow_count(counter->graph, start->address),
                             .is_statement = start->is_statement,
                             .is_mere_jump = start->address < start->end};

    for (const struct step *step = step_at(&counter->listing, start->address); step < end; step++) {
        bool opens_work = step->role == ROLE_BLOCK_HOOK && step + 1 < end && does_work(step + 1);

        if (opens_work && is_lineless(counter, step + 1, end))
            break;
        part.is_mere_jump &= !does_work(step);
        if (opens_work)
            part.count = amount_max(part.count, flow_count(counter->graph, step->address));
    }
    return part;
}

// The prologue's line is that of the opening brace, but people and gcov count the name's.
static void add_part(void *context, const struct line_start *start)
{
    struct counter *counter = context;
    struct source source = coverage_source(counter->coverage, start->source);
    struct line_part part = measure(counter, start);

    if (source.file && source.file == counter->definition.file)
        source = counter->definition;
    counter->definition.file = NULL;
    if (source.file) {
        part.line = coverage_line(counter->coverage, source);
        array_append(&counter->parts, part);
    }
    if (part.is_statement)
        note_inlined(counter, start->address);
}

static int compare_parts(const void *left, const void *right)
{
    return COMPARE(((const struct line_part *)left)->line, ((const struct line_part *)right)->line);
}

// An instruction that the optimiser has moved may run although its statement does not. And in
// "} else if (test)", the jump that ends the branch before says nothing of the test.
static void add_line(struct covered_line *line, const struct line_part *first,
                     const struct line_part *end)
{
    bool has_statement = false, has_work = false, has_run = false;
    int64_t most = 0;

    for (const struct line_part *part = first; part < end; part++) {
        has_statement |= part->is_statement;
        has_work |= part->is_statement && !part->is_mere_jump;
    }
    for (const struct line_part *part = first; part < end; part++) {
        if (has_work && part->is_mere_jump)
            continue;
        has_run |= part->count > 0 && (part->is_statement || !has_statement);
        line->is_uncertain |= part->count != 0;
        most = amount_max(most, part->count);
    }
    amount_add(&line->count, has_run ? most : 0);
}

void count_lines(struct coverage *coverage, struct binary *binary, const struct flow_graph *graph,
                 const struct routine *routine, struct source definition, struct sightings *inlined)
{
    struct counter counter = {coverage, binary, graph, .definition = definition,
                              .inlined = inlined};

    listing_read(&counter.listing, binary, routine);
    binary_visit_lines(binary, routine, add_part, &counter);
    array_sort(&counter.parts, compare_parts);

    const struct line_part *parts = counter.parts.items;

    for (size_t first = 0, end = 0; first < counter.parts.count; first = end) {
        while (end < counter.parts.count && parts[end].line == parts[first].line)
            end++;
        add_line(&coverage->profile->covered_lines.items[parts[first].line], parts + first,
                 parts + end);
    }
    array_free(&counter.parts);
    array_free(&counter.listing.steps);
}
