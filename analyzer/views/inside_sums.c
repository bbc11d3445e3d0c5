#include "analyzer/views/inside_sums.h"

#include "analyzer/model/rows.h"

enum { ROOT = 0, ROUNDING_NS = 2 };

struct summer {
    const struct profile *profile;
    const struct slow_call *call;
    struct inside_sums sums;
    struct map node_index; // by parent and function
    uint32_t *nodes;       // by path; NONE if the call's function is not on it
    bool is_on_paths, nests_on_paths;
};

static uint32_t child_of(struct summer *summer, uint32_t parent, uint32_t function)
{
    return map_find_or_append(&summer->node_index, parent, function, &summer->sums.nodes,
                              (struct inside_node){parent, .function = function});
}

// Each path is rooted at its innermost call of the function.
static void place_paths(struct summer *summer)
{
    const struct profile *profile = summer->profile;

    for (uint32_t index = 0; index < profile->paths.count; index++) {
        const struct path *path = &profile->paths.items[index];
        uint32_t parent = path->parent == NONE ? NONE : summer->nodes[path->parent];

        if (path_is_of_pairs(profile, index))
            continue;
        if (path->function == summer->call->function) {
            summer->nodes[index] = ROOT;
            summer->is_on_paths = true;
            summer->nests_on_paths |= parent != NONE;
        } else if (parent != NONE) {
            summer->nodes[index] = child_of(summer, parent, path->function);
        }
    }
}

// Parts know no inlined calls, so an inlined function's own time stays with the one that holds it.
static struct inside_node *node_of_tally(const struct summer *summer, uint32_t index)
{
    struct inside_node *nodes = summer->sums.nodes.items;

    while (index != ROOT && summer->profile->functions.items[nodes[index].function].is_inlined)
        index = nodes[index].parent;
    return &nodes[index];
}

static void add_tallies(struct summer *summer)
{
    const struct profile *profile = summer->profile;

    for (size_t tally = 0; tally < profile->tallies.count; tally++) {
        uint32_t index = summer->nodes[profile->tallies.items[tally].path];

        if (index == NONE)
            continue;

        struct inside_node *node = node_of_tally(summer, index);

        amount_add(&node->others_ns, profile_value(profile, METRIC_TIME, tally));
        amount_add(&node->others_calls, profile_value(profile, METRIC_CALLS, tally));
        amount_add(&node->others_waiting_ns, profile_value(profile, METRIC_WAIT, tally));
    }
}

// Counts the outermost calls. False if their time is not all below them, or they cannot be told
// from nested ones, as in pairs.
static bool count_calls(struct summer *summer)
{
    const struct profile *profile = summer->profile;
    const struct path *paths = profile->paths.items;
    uint32_t function = summer->call->function;
    bool is_known = !profile->functions.items[function].is_throttled &&
                    !profile->functions.items[function].is_uncounted,
         has_pairs = false;

    summer->sums.is_recursive = summer->nests_on_paths || summer->call->is_nested;
    array_each(edge, &profile->edges) {
        if (paths[edge->callee].function != function)
            continue;
        has_pairs |= path_is_of_pairs(profile, edge->callee);
        is_known &= !edge->has_time_off_path;
        summer->sums.is_approximate |= edge->hides_open_calls;
        if (edge->caller != NONE &&
            (summer->nodes[edge->caller] != NONE || paths[edge->caller].function == function))
            summer->sums.is_recursive = true;
        else
            amount_add(&summer->sums.other_calls, edge->calls);
    }
    return is_known && !(has_pairs && summer->sums.is_recursive);
}

// A shortened path has lost the slow function, so its own function goes straight below the root.
static struct inside_node *node_of_part(struct summer *summer, uint32_t path)
{
    uint32_t index = path == NONE ? NONE : summer->nodes[path];

    if (index == NONE)
        index = child_of(summer, ROOT,
                         path == NONE ? NONE : summer->profile->paths.items[path].function);
    return &summer->sums.nodes.items[index];
}

static void take_part(struct summer *summer, const struct slow_call_part *part, bool is_own)
{
    struct inside_node *node = node_of_part(summer, part->path);

    // Time with no path is in no tally below the function.
    if (part->path != NONE && summer->nodes[part->path] != NONE) {
        node->others_ns = amount_difference(node->others_ns, part->self_ns);
        node->others_calls = amount_difference(node->others_calls, part->calls);
        node->others_waiting_ns = amount_difference(
            node->others_waiting_ns, amount_sum(part->blocked_ns, part->preempted_ns));
    }
    if (!is_own)
        return;
    amount_add(&node->ns, part->self_ns);
    amount_add(&node->calls, part->calls);
    amount_add(&node->blocked_ns, part->blocked_ns);
    amount_add(&node->preempted_ns, part->preempted_ns);
    summer->sums.has_calls |= part->calls > 0;
}

static bool is_own_call(const struct summer *summer, const struct slow_call *call)
{
    return call->function == summer->call->function &&
           compare_slowest_first(call, summer->call) == 0;
}

// `call`'s duration is only what its parts lack.
static void take_rest(struct summer *summer, const struct slow_call *call, bool is_own)
{
    struct inside_node *root = &summer->sums.nodes.items[ROOT];
    int64_t missing_ns = amount_difference(call->duration_ns, call->ignored_ns);

    summer->sums.other_calls -= !call->began_in_pause;
    if (missing_ns <= ROUNDING_NS)
        return;
    root->others_ns = amount_difference(root->others_ns, missing_ns);
    summer->sums.is_approximate = true;
    if (is_own)
        summer->sums.missing_ns = missing_ns;
}

static void take_slow_calls(struct summer *summer, int64_t median_ns)
{
    struct profile taken = {0};
    struct row_index index = {0};
    uint32_t own = NONE;

    array_each(call, &summer->profile->slow_calls) {
        if (is_own_call(summer, call))
            own = rows_merge(&taken, TABLE(slow_calls), &index, call);
        else if (call->function == summer->call->function && call->has_parts && !call->is_nested &&
                 call->duration_ns > amount_sum(median_ns, median_ns))
            rows_merge(&taken, TABLE(slow_calls), &index, call);
    }
    array_each(part, &summer->profile->slow_call_parts) {
        struct slow_call key = call_of_part(part);
        uint32_t row = part->function == summer->call->function
                           ? rows_find(&index, TABLE(slow_calls), &key)
                           : NONE;

        if (row == NONE)
            continue;
        take_part(summer, part, row == own);
        if (part->duration_ns > 0) // else noise may have made it, and so its parts, negative
            taken.slow_calls.items[row].duration_ns =
                amount_difference(taken.slow_calls.items[row].duration_ns, part->self_ns);
    }
    array_each(call, &taken.slow_calls)
        take_rest(summer, call, call - taken.slow_calls.items == own);
    row_index_free(&index);
    profile_free(&taken);
}

static void add_to_parents(struct inside_sums *sums)
{
    for (size_t index = sums->nodes.count; index-- > 1;) {
        const struct inside_node *node = &sums->nodes.items[index];
        struct inside_node *parent = &sums->nodes.items[node->parent];

        amount_add(&parent->ns, node->ns);
        amount_add(&parent->blocked_ns, node->blocked_ns);
        amount_add(&parent->preempted_ns, node->preempted_ns);
        amount_add(&parent->others_ns, node->others_ns);
        amount_add(&parent->others_waiting_ns, node->others_waiting_ns);
    }
}

struct inside_sums inside_sum(const struct profile *profile, const struct slow_call *call,
                              int64_t median_ns)
{
    struct summer summer = {profile, call, .nodes = no_indices(profile->paths.count)};

    child_of(&summer, NONE, call->function);
    place_paths(&summer);
    add_tallies(&summer);

    // Without its binary, no sampled stack shows the function.
    bool knows_others = count_calls(&summer) && !call->is_nested && summer.is_on_paths;

    take_slow_calls(&summer, median_ns);
    add_to_parents(&summer.sums);
    if (!knows_others || summer.sums.other_calls < 0)
        summer.sums.other_calls = 0;
    map_free(&summer.node_index);
    free(summer.nodes);
    return summer.sums;
}
