#include "analyzer/transform/pair_filter.h"

#include "analyzer/base/graph.h"
#include "analyzer/model/rows.h"

#include <string.h>

#define SEVERAL (NONE - 1)

struct calls {
    size_t function_count;
    ARRAY(struct arc) arcs;
    const bool *is_root;
    bool *is_unplaced; // by function: it may have had callers that no pair shows
};

// Calls that were entered before a span, or in a pause, are on stacks but in no pair.
static bool lacks_callers(const struct profile *profile)
{
    bool lacks = profile->span || !profile->complete || profile->lacks_some_calls;

    array_each(thread, &profile->threads)
        lacks |= thread->was_paused;
    return lacks;
}

// Regions, generated code and markers are on stacks, but are no pair's caller.
static bool marks_other_than_code(const struct profile *profile, const bool *marks)
{
    for (uint32_t index = 0; index < profile->functions.count; index++) {
        const struct function *function = &profile->functions.items[index];

        if (is_marked(marks, index) && (function->is_marker || function->kind != FUNCTION_NATIVE))
            return true;
    }
    return false;
}

static struct calls find_calls(const struct profile *profile, struct pair_filter *filter)
{
    size_t count = profile->functions.count;
    struct calls calls = {count, .is_root = filter->is_root,
                          .is_unplaced = memory_allocate(count, sizeof(bool))};
    bool *is_called = memory_allocate(count, sizeof *is_called);
    bool is_blind = lacks_callers(profile) ||
                    marks_other_than_code(profile, filter->reduction->focused) ||
                    marks_other_than_code(profile, filter->reduction->ignored);

    array_each(edge, &profile->edges) {
        uint32_t callee = profile->paths.items[edge->callee].function;
        uint32_t caller = edge->caller == NONE ? NONE : profile->paths.items[edge->caller].function;

        if (!path_is_of_pairs(profile, edge->callee) || caller == callee)
            continue;
        is_called[callee] = true;
        if (caller == NONE)
            filter->is_root[callee] = true;
        else
            array_append(&calls.arcs, (struct arc){caller, callee});
    }
    for (size_t index = 0; index < count; index++)
        calls.is_unplaced[index] = is_blind || !is_called[index] ||
                                   (profile->functions.items[index].is_uncounted &&
                                    !profile->functions.items[index].is_inlined);
    free(is_called);
    return calls;
}

// Spreads `marks` from callers to callees, or the other way, but not into a function in `barred`.
static void spread(const struct calls *calls, bool *marks, bool to_callers, const bool *barred)
{
    ARRAY(struct arc) arcs = {0};
    struct graph graph;

    array_each(arc, &calls->arcs) {
        if (!is_marked(barred, arc->to))
            array_append(&arcs, to_callers ? (struct arc){arc->to, arc->from} : *arc);
    }
    graph_build(&graph, calls->function_count, arcs.items, arcs.count);
    graph_spread(&graph, marks);
    graph_free(&graph);
    array_free(&arcs);
}

static struct prospects find_prospects(const struct calls *calls, const bool *chosen)
{
    struct prospects found = {memory_allocate(calls->function_count, sizeof(bool)),
                              memory_allocate(calls->function_count, sizeof(bool))};
    bool has_any = chosen && memchr(chosen, true, calls->function_count);

    for (uint32_t index = 0; index < calls->function_count; index++) {
        found.may_hold[index] = has_any && (chosen[index] || calls->is_unplaced[index]);
        found.may_lack[index] =
            !has_any || (!chosen[index] && (calls->is_root[index] || calls->is_unplaced[index]));
    }
    spread(calls, found.may_hold, false, NULL);
    spread(calls, found.may_lack, false, chosen);
    return found;
}

static bool *find_ways_to(const struct calls *calls, const bool *chosen)
{
    bool *leads = memory_allocate(calls->function_count, sizeof *leads), is_anywhere = false;

    for (uint32_t index = 0; index < calls->function_count; index++)
        leads[index] = is_marked(chosen, index);
    spread(calls, leads, true, NULL);
    for (uint32_t index = 0; index < calls->function_count; index++)
        is_anywhere |= leads[index] && calls->is_unplaced[index];
    return is_anywhere ? memset(leads, true, calls->function_count) : leads;
}

// Each visible function hands itself down through hidden ones. An heir changes at most twice.
static uint32_t *find_heirs(const struct calls *calls, const bool *hidden)
{
    uint32_t *heirs = no_indices(calls->function_count);
    ARRAY(uint32_t) pending = {0};
    struct graph graph;

    graph_build(&graph, calls->function_count, calls->arcs.items, calls->arcs.count);
    for (uint32_t index = 0; hidden && index < calls->function_count; index++) {
        if (!hidden[index] || calls->is_root[index] || calls->is_unplaced[index]) {
            heirs[index] = hidden[index] ? SEVERAL : index;
            array_append(&pending, index);
        }
    }
    while (pending.count > 0) {
        uint32_t caller = pending.items[--pending.count];

        for (size_t at = graph.starts[caller]; at < graph.starts[caller + 1]; at++) {
            uint32_t callee = graph.targets[at];

            if (!is_marked(hidden, callee) || heirs[callee] == SEVERAL ||
                heirs[callee] == heirs[caller])
                continue;
            heirs[callee] = heirs[callee] == NONE ? heirs[caller] : SEVERAL;
            array_append(&pending, callee);
        }
    }
    graph_free(&graph);
    array_free(&pending);
    return heirs;
}

struct pair_filter pair_filter_make(const struct profile *profile,
                                    const struct reduction *reduction)
{
    struct pair_filter filter = {
        reduction, .is_root = memory_allocate(profile->functions.count, sizeof(bool))};
    struct calls calls = find_calls(profile, &filter);

    filter.focused = find_prospects(&calls, reduction->focused);
    filter.ignored = find_prospects(&calls, reduction->ignored);
    filter.may_lead_to_focus = find_ways_to(&calls, reduction->focused);
    filter.heirs = find_heirs(&calls, reduction->hidden);
    array_free(&calls.arcs);
    free(calls.is_unplaced);
    return filter;
}

void pair_filter_free(struct pair_filter *filter)
{
    free(filter->is_root);
    free(filter->focused.may_hold);
    free(filter->focused.may_lack);
    free(filter->ignored.may_hold);
    free(filter->ignored.may_lack);
    free(filter->may_lead_to_focus);
    free(filter->heirs);
}

enum pair_verdict pair_filter_judge(const struct pair_filter *filter, uint32_t caller,
                                    uint32_t callee)
{
    const struct reduction *reduction = filter->reduction;
    bool has_caller = caller != NONE;

    if (is_marked(reduction->ignored, callee) || (has_caller && !filter->ignored.may_lack[caller]))
        return PAIR_LEFT_OUT;
    if (!reduction->focused || reduction->focused[callee] ||
        (has_caller && !filter->focused.may_lack[caller]))
        return has_caller && filter->ignored.may_hold[caller] ? PAIR_IN_DOUBT : PAIR_KEPT;
    return (has_caller && filter->focused.may_hold[caller]) || filter->may_lead_to_focus[callee]
               ? PAIR_IN_DOUBT
               : PAIR_LEFT_OUT;
}

uint32_t pair_filter_heir(const struct pair_filter *filter, uint32_t hidden)
{
    return filter->heirs[hidden] == SEVERAL ? NONE : filter->heirs[hidden];
}
