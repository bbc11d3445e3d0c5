#include "analyzer/resolve/inlining.h"

#include <string.h>

// Another instance of the function counts too: a folded call's callees name its context, which may
// be a different instance, and compilers merge equal code from two instances.
static bool is_same_function(const struct inline_frame *left, const struct inline_frame *right)
{
    return left->instance == right->instance ||
           (left->symbol && right->symbol && strcmp(left->symbol, right->symbol) == 0);
}

static enum standing judge(const struct resolver *resolver, const struct place *call,
                           uint32_t first_level, const struct place *hook)
{
    // Line 0 marks code that the compiler merged or moved: its chain is not to be trusted.
    if (call->module != hook->module || call->frame_count == 0 || hook->frame_count == 0 ||
        call->frames[first_level].source.line == 0 ||
        call->frames[call->frame_count - 1].instance !=
            hook->frames[hook->frame_count - 1].instance)
        return STANDING_UNKNOWN;

    // If an instance with hooks lies between the two, the chain contradicts the runtime's stack.
    bool passed_hooks = false;

    for (size_t level = first_level; level < call->frame_count; level++) {
        const struct inline_frame *frame = &call->frames[level];

        if (is_same_function(frame, &hook->frames[0]))
            return passed_hooks ? STANDING_UNKNOWN : STANDING_CALLER;
        if (map_find(&resolver->instrumented, call->module, frame->instance) != MAP_ABSENT)
            passed_hooks = true;
    }
    return STANDING_DEAD;
}

enum standing inlining_standing(const struct resolver *resolver, struct map *known,
                                struct origin origin, uint32_t hook_place)
{
    uint32_t *slot = map_slot(known, map_pair(origin.place, origin.level), hook_place);

    if (*slot == MAP_ABSENT)
        *slot = judge(resolver, &resolver->places.items[origin.place], origin.level,
                      &resolver->places.items[hook_place]);
    return *slot;
}
