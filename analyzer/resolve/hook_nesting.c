#include "analyzer/resolve/hook_nesting.h"

#include "analyzer/base/graph.h"
#include "analyzer/base/search.h"
#include "analyzer/resolve/listing.h"

enum { MOST_STEPS_SEARCHED = 1 << 15, MOST_CALLS_PASSED = 64 };

#define UNKNOWN (NONE - 1)

// A routine, with its function's main one if it is only a part.
struct machine_function {
    ARRAY(struct step) steps; // by address
    // From each step to those that may come before it. One more node stands for the jump tables.
    struct graph earlier;
};

// A step, and how many calls have ended between it and where the search began.
struct position {
    uint32_t step, depth;
};

void hook_nesting_add(struct hook_nesting *nesting, const struct resolver *resolver,
                      struct hook_call hook)
{
    const struct place *place = &resolver->places.items[hook.place];
    uint32_t index = map_find_or_append(&nesting->hook_index, place->module, place->address + 1,
                                        &nesting->hooks, hook);

    if (nesting->hooks.items[index].function != hook.function)
        nesting->hooks.items[index].function = NONE;
}

static uint32_t step_at(const struct machine_function *body, uint64_t address)
{
    size_t index = count_leading(body->steps.items, body->steps.count, item->end <= address);

    return index < body->steps.count && body->steps.items[index].address <= address ? index : NONE;
}

// Code that nothing else leads to is taken for a case of a switch, unless it is padding.
static void link_steps(struct machine_function *body)
{
    uint32_t tables = body->steps.count;
    bool *is_target = memory_allocate(tables, sizeof *is_target), is_reached = true;
    ARRAY(struct arc) arcs = {0};

    for (uint32_t index = 0; index < tables; index++) {
        const struct step *step = &body->steps.items[index];
        bool jumps = step->flow == FLOW_JUMP || step->flow == FLOW_BRANCH;
        uint32_t target = !jumps ? NONE : step->is_computed ? tables : step_at(body, step->target);

        if (target != NONE)
            array_append(&arcs, (struct arc){target, index});
        if (target < tables)
            is_target[target] = true;
    }
    for (uint32_t index = 0; index < tables; index++) {
        const struct step *step = &body->steps.items[index];

        if (index > 0 && is_reached && step[-1].end == step->address)
            array_append(&arcs, (struct arc){index, index - 1});
        else if (index > 0 && !is_target[index] && step->flow != FLOW_NOTHING)
            array_append(&arcs, (struct arc){index, tables});
        is_reached =
            step->flow == FLOW_NOTHING ? is_reached || is_target[index] : step->flow <= FLOW_BRANCH;
    }
    graph_build(&body->earlier, tables + 1, arcs.items, arcs.count);
    array_free(&arcs);
    free(is_target);
}

static int compare_steps(const void *left, const void *right)
{
    return COMPARE(((const struct step *)left)->address, ((const struct step *)right)->address);
}

static struct machine_function *read_body(struct binary *binary, struct routine routine)
{
    struct machine_function *body = memory_allocate(1, sizeof *body);
    const struct symbol *symbol = binary_function(binary, routine.start);
    struct listing listing = {0};

    listing_read(&listing, binary, &routine);
    array_move(&body->steps, &listing.steps);
    if (symbol && !routine_holds(&routine, symbol->address) &&
        binary_routine_at(binary, symbol->address, &routine))
        listing_read(&listing, binary, &routine);
    array_each(step, &listing.steps)
        array_append(&body->steps, *step);
    array_free(&listing.steps);
    array_sort(&body->steps, compare_steps);
    link_steps(body);
    return body;
}

// A way through an entry hook that never ran was never taken.
static uint32_t search(const struct hook_nesting *nesting, const struct machine_function *body,
                       uint32_t module, uint32_t start)
{
    ARRAY(struct position) found = {0};
    struct map seen = {0};
    uint32_t answer = NONE;

    array_append(&found, (struct position){start, 0});
    for (size_t next = 0; next < found.count && answer != UNKNOWN; next++) {
        struct position from = found.items[next];

        for (size_t arc = body->earlier.starts[from.step];
             arc < body->earlier.starts[from.step + 1] && answer != UNKNOWN; arc++) {
            struct position to = {body->earlier.targets[arc], from.depth};
            struct step step =
                to.step < body->steps.count ? body->steps.items[to.step] : (struct step){0};
            uint32_t hook = map_find(&nesting->hook_index, module, step.end);

            if (step.role == ROLE_ENTRY_HOOK && hook == NONE)
                continue;
            if (step.role == ROLE_ENTRY_HOOK && to.depth == 0) {
                uint32_t function = nesting->hooks.items[hook].function;
                bool differs = answer != NONE && nesting->hooks.items[answer].function != function;

                answer = differs || function == NONE ? UNKNOWN : answer == NONE ? hook : answer;
                continue;
            }
            to.depth += (step.role == ROLE_EXIT_HOOK) - (step.role == ROLE_ENTRY_HOOK);
            if (to.depth <= MOST_CALLS_PASSED)
                map_find_or_append(&seen, to.step, to.depth, &found, to);
            if (found.count > MOST_STEPS_SEARCHED)
                answer = UNKNOWN;
        }
    }
    array_free(&found);
    map_free(&seen);
    return answer == NONE ? UNKNOWN : answer;
}

static uint32_t find_answer(struct hook_nesting *nesting, const struct resolver *resolver,
                            uint32_t place)
{
    const struct place *at = &resolver->places.items[place];
    struct binary *binary = resolver_binary(resolver, place);
    struct routine routine;

    if (!binary || !binary_routine_at(binary, at->address, &routine))
        return UNKNOWN;

    uint32_t index = map_find_or_append(&nesting->body_index, at->module, routine.start,
                                        &nesting->bodies, read_body(binary, routine));
    const struct machine_function *body = nesting->bodies.items[index];
    uint32_t step = step_at(body, at->address);

    return step == NONE ? UNKNOWN : search(nesting, body, at->module, step);
}

const struct hook_call *hook_nesting_find(struct hook_nesting *nesting,
                                          const struct resolver *resolver, uint32_t place)
{
    uint32_t *answer = map_slot(&nesting->answers, place, 0);

    if (*answer == NONE)
        *answer = find_answer(nesting, resolver, place);
    return *answer == UNKNOWN ? NULL : &nesting->hooks.items[*answer];
}

void hook_nesting_free(struct hook_nesting *nesting)
{
    array_each(body, &nesting->bodies) {
        array_free(&(*body)->steps);
        graph_free(&(*body)->earlier);
        free(*body);
    }
    array_free(&nesting->bodies);
    array_free(&nesting->hooks);
    map_free(&nesting->hook_index);
    map_free(&nesting->body_index);
    map_free(&nesting->answers);
}
