#include "analyzer/coverage/flow.h"

#include "analyzer/base/search.h"
#include "analyzer/coverage/equations.h"

// Where the counts leave a choice, these are taken to be as small as they can be, safest first.
enum guess {
    GUESS_EXEC_RETURNS,
    GUESS_RETURNS_AGAIN,
    GUESS_LOST_OUTSIDE,  // in a call of a function without counts
    GUESS_UNSEEN_CALLS,  // through pointers, or from other binaries
    GUESS_CHILD_RETURNS, // from a function that forked
    GUESS_LOST_INSIDE,
    GUESS_LOST_ELSEWHERE, // through a pointer, or where the compiler may expect no return
    GUESS_TABLE_JUMPS,    // to code that can be reached in other ways too
    GUESS_ONLY_WAY_IN,
    GUESS_KIND_COUNT,
};

// Fields other than addresses are indices of unknowns, and those named `_sum` of their equations.
struct piece {
    uint64_t start;
    uint32_t count, inflow_sum;
    uint32_t ways_in;
    bool is_open;  // it may be entered in a way that the routine does not show
    uint32_t lost; // in the call that ends it, if its return is the only way into the next; or NONE
};

struct callee {
    struct routine routine;
    bool has_run, forks;
    uint32_t entries, returns_sum;
    uint32_t calls_sum, returned_sum; // over its call sites
};

struct call {
    uint32_t caller; // among the callees
    uint64_t target;
};

struct flow_graph {
    const struct evidence *evidence;
    const struct module_evidence *module;
    struct equations system;
    ARRAY(struct piece) pieces; // by address
    ARRAY(struct callee) callees;
    ARRAY(struct call) calls; // by those that ran
    struct map callee_index;  // by start
    struct map side_entries;  // where one routine jumps into the middle of another
    ARRAY(uint32_t) guesses[GUESS_KIND_COUNT];
};

struct flow_graph *flow_create(const struct evidence *evidence,
                               const struct module_evidence *module)
{
    struct flow_graph *graph = memory_allocate(1, sizeof *graph);

    graph->evidence = evidence;
    graph->module = module;
    return graph;
}

void flow_destroy(struct flow_graph *graph)
{
    equations_free(&graph->system);
    array_free(&graph->pieces);
    array_free(&graph->callees);
    array_free(&graph->calls);
    map_free(&graph->callee_index);
    map_free(&graph->side_entries);
    for (int kind = 0; kind < GUESS_KIND_COUNT; kind++)
        array_free(&graph->guesses[kind]);
    free(graph);
}

// Makes `total` the sum of two new unknowns, and gives the first. The second has the next index.
static uint32_t split(struct flow_graph *graph, uint32_t total)
{
    uint32_t sum = equations_sum(&graph->system, total), first = equations_unknown(&graph->system);

    equations_add_part(&graph->system, sum, first);
    equations_add_part(&graph->system, sum, equations_unknown(&graph->system));
    return first;
}

// Calls that no record can have missed tell how often a routine without block hooks ran.
static uint32_t entries_of(struct flow_graph *graph, const struct listing *listing, bool *has_run)
{
    int64_t calls = COUNT_UNKNOWN;
    bool has_blocks = false;

    *has_run = false;
    array_each(step, &listing->steps) {
        has_blocks |= step->role == ROLE_BLOCK_HOOK;
        if (step->role == ROLE_BLOCK_HOOK)
            *has_run |= sightings_count(&graph->module->blocks, step->end) > 0;
        if (step->role == ROLE_ENTRY_HOOK && calls == COUNT_UNKNOWN && !graph->evidence->doubts)
            calls = sightings_count(&graph->module->entries, step->end);
    }
    if (has_blocks)
        calls = *has_run ? COUNT_UNKNOWN : 0;
    *has_run = calls != 0;
    return calls == COUNT_UNKNOWN ? equations_unknown(&graph->system)
                                  : equations_known(&graph->system, calls);
}

void flow_add_routine(struct flow_graph *graph, const struct listing *listing)
{
    struct equations *system = &graph->system;
    struct callee callee = {.routine = listing->routine};
    uint32_t returns = equations_unknown(system), unseen = equations_unknown(system);

    callee.entries = entries_of(graph, listing, &callee.has_run);
    callee.returns_sum = equations_sum(system, returns);
    callee.calls_sum = equations_sum(system, callee.entries);
    callee.returned_sum = equations_sum(system, returns);
    equations_add_part(system, callee.calls_sum, unseen);
    equations_add_part(system, callee.returned_sum, split(graph, unseen));
    array_append(&graph->guesses[GUESS_UNSEEN_CALLS], unseen);
    array_each(step, &listing->steps) {
        if (!callee.has_run)
            break;
        if ((step->flow == FLOW_JUMP || step->flow == FLOW_BRANCH) &&
            !routine_holds(&listing->routine, step->target))
            *map_slot(&graph->side_entries, step->target, 0) = 0;
        if (step->flow == FLOW_CALL && step->target)
            array_append(&graph->calls, (struct call){graph->callees.count, step->target});
        callee.forks |= step->role == ROLE_FORK;
    }
    *map_slot(&graph->callee_index, listing->routine.start, 0) =
        array_append(&graph->callees, callee);
}

static bool forks(const struct flow_graph *graph, uint64_t target)
{
    uint32_t index = map_find(&graph->callee_index, target, 0);

    return index != NONE && graph->callees.items[index].forks;
}

static void find_forking_callers(struct flow_graph *graph)
{
    for (bool has_found = true; has_found;) {
        has_found = false;
        array_each(call, &graph->calls) {
            struct callee *caller = &graph->callees.items[call->caller];

            if (!caller->forks && forks(graph, call->target))
                has_found = caller->forks = true;
        }
    }
}

static struct piece *piece_at(const struct flow_graph *graph, uint64_t address)
{
    size_t started =
        count_leading(graph->pieces.items, graph->pieces.count, item->start <= address);

    return &graph->pieces.items[started ? started - 1 : 0];
}

static bool ends_piece(const struct step *step)
{
    return step->flow != FLOW_ONWARD && step->flow != FLOW_NOTHING;
}

// Returns whether the routine may jump through a table, to places that cannot be seen.
static bool find_targets(const struct listing *listing, struct map *targets)
{
    bool has_table = false;

    array_each(step, &listing->steps) {
        if (step->flow == FLOW_JUMP || step->flow == FLOW_BRANCH)
            *map_slot(targets, step->target, 0) = 0;
        has_table |= step->flow == FLOW_JUMP && step->is_computed;
    }
    return has_table;
}

static void cut_into_pieces(struct flow_graph *graph, const struct listing *listing)
{
    struct map targets = {0};
    bool has_table = find_targets(listing, &targets), is_past_prologue = false;

    array_each(step, &listing->steps) {
        bool is_hook = step->role == ROLE_BLOCK_HOOK;
        bool is_open = (is_hook && has_table && is_past_prologue) ||
                       map_find(&graph->side_entries, step->address, 0) != NONE;

        if (step == listing->steps.items || ends_piece(step - 1) || is_open ||
            map_find(&targets, step->address, 0) != NONE ||
            (is_hook && array_last(&graph->pieces).count != NONE))
            array_append(&graph->pieces,
                         (struct piece){step->address, NONE, .lost = NONE,
                                        .is_open = is_open && step != listing->steps.items});
        if (is_hook)
            array_last(&graph->pieces).count =
                equations_known(&graph->system, sightings_count(&graph->module->blocks, step->end));
        is_past_prologue |= is_hook;
    }
    map_free(&targets);
}

static void enter(struct flow_graph *graph, struct piece *piece, uint32_t amount)
{
    equations_add_part(&graph->system, piece->inflow_sum, amount);
    piece->ways_in++;
}

// Whatever leaves the routine may return from it, as after a tail call.
static void go_to(struct flow_graph *graph, const struct callee *own, uint64_t target,
                  uint32_t amount)
{
    if (routine_holds(&own->routine, target))
        enter(graph, piece_at(graph, target), amount);
    else
        equations_add_part(&graph->system, own->returns_sum, split(graph, amount));
}

static uint32_t add_further_returns(struct flow_graph *graph, uint32_t returned, enum guess kind)
{
    uint32_t all = equations_unknown(&graph->system), further = equations_unknown(&graph->system);
    uint32_t sum = equations_sum(&graph->system, all);

    equations_add_part(&graph->system, sum, returned);
    equations_add_part(&graph->system, sum, further);
    array_append(&graph->guesses[kind], further);
    return all;
}

// Gives how often the call returned. If some of the run went unrecorded, a callee's counts say
// nothing about its callers.
static uint32_t make_call(struct flow_graph *graph, struct piece *piece, const struct step *step)
{
    uint32_t returned = split(graph, piece->count), lost = returned + 1;
    uint32_t index = map_find(&graph->callee_index, step->target, 0);

    if (step->role == ROLE_SETJMP || step->role == ROLE_FORK)
        returned = add_further_returns(graph, returned, GUESS_RETURNS_AGAIN);
    else if (forks(graph, step->target))
        returned = add_further_returns(graph, returned, GUESS_CHILD_RETURNS);
    if (step->role == ROLE_EXEC && graph->evidence->has_vanished) {
        array_append(&graph->guesses[GUESS_EXEC_RETURNS], returned);
    } else if (index != NONE && !(graph->evidence->doubts & (DOUBT_PAUSED | DOUBT_LOST))) {
        equations_add_part(&graph->system, graph->callees.items[index].calls_sum, piece->count);
        equations_add_part(&graph->system, graph->callees.items[index].returned_sum, returned);
        array_append(&graph->guesses[GUESS_LOST_INSIDE], lost);
    } else {
        array_append(&graph->guesses[GUESS_LOST_ELSEWHERE], lost);
        piece->lost = step->is_computed ? NONE : lost;
    }
    return returned;
}

// `step` is the piece's last.
static void leave(struct flow_graph *graph, const struct callee *own, struct piece *piece,
                  const struct step *step)
{
    uint32_t onward = piece->count;

    if (step->flow == FLOW_RETURN)
        equations_add_part(&graph->system, own->returns_sum, piece->count);
    if (step->flow == FLOW_JUMP)
        go_to(graph, own, step->target, piece->count);
    if (step->flow == FLOW_RETURN || step->flow == FLOW_JUMP || step->flow == FLOW_TRAP)
        return;
    if (step->flow == FLOW_BRANCH) {
        onward = split(graph, piece->count);
        go_to(graph, own, step->target, onward + 1);
    }
    if (step->flow == FLOW_CALL)
        onward = make_call(graph, piece, step);
    if (step->end < own->routine.end)
        enter(graph, piece + 1, onward);
    else
        equations_sum(&graph->system, onward);
    // Padding follows a call that never returns.
    if (step->end >= own->routine.end || step[1].flow == FLOW_NOTHING)
        piece->lost = NONE;
}

static void add_unseen_ways(struct flow_graph *graph, struct piece *first, const struct piece *end)
{
    for (struct piece *piece = first; piece < end; piece++) {
        if (piece->lost != NONE && piece[1].ways_in == 1 && !piece[1].is_open)
            array_append(&graph->guesses[GUESS_LOST_OUTSIDE], piece->lost);
        if (piece->is_open || piece->ways_in == 0) {
            uint32_t unseen = equations_unknown(&graph->system);

            array_append(&graph->guesses[piece->ways_in ? GUESS_TABLE_JUMPS : GUESS_ONLY_WAY_IN],
                         unseen);
            enter(graph, piece, unseen);
        }
    }
}

static void connect(struct flow_graph *graph, const struct callee *own,
                    const struct listing *listing)
{
    size_t before = graph->pieces.count;

    cut_into_pieces(graph, listing);

    struct piece *first = graph->pieces.items + before, *end = &array_last(&graph->pieces) + 1;

    for (struct piece *piece = first; piece < end; piece++) {
        if (piece->count == NONE)
            piece->count = equations_unknown(&graph->system);
        piece->inflow_sum = equations_sum(&graph->system, piece->count);
    }
    enter(graph, first, own->entries);

    struct piece *piece = first;

    array_each(step, &listing->steps) {
        if (step->end == (piece + 1 < end ? piece[1].start : own->routine.end))
            leave(graph, own, piece++, step);
    }
    add_unseen_ways(graph, first, end);
}

void flow_solve(struct flow_graph *graph, struct binary *binary)
{
    struct listing listing = {0};

    find_forking_callers(graph);
    array_each(callee, &graph->callees) {
        if (callee->has_run) {
            listing_read(&listing, binary, &callee->routine);
            connect(graph, callee, &listing);
        } else {
            array_append(&graph->pieces,
                         (struct piece){callee->routine.start, .count = callee->entries});
        }
    }
    array_free(&listing.steps);
    equations_solve(&graph->system);
    for (int kind = 0; kind < GUESS_KIND_COUNT; kind++) {
        array_each(unknown, &graph->guesses[kind])
            equations_assume_least(&graph->system, *unknown);
    }
}

int64_t flow_count(const struct flow_graph *graph, uint64_t address)
{
    const struct unknown *count = &graph->system.unknowns.items[piece_at(graph, address)->count];

    return count->low > 0 || count->high == 0 ? count->low : COUNT_UNKNOWN;
}
