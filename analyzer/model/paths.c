#include "analyzer/model/paths.h"

struct links {
    uint32_t child, sibling; // the first and the next, plus 1; or 0
};

// Goes depth first, and unlinks each child as it enters it.
static void mark_below(const struct path *paths, uint32_t root, struct links *links,
                       uint32_t *activations, bool *is_outermost)
{
    bool is_entering = true;

    for (uint32_t at = root; at != NONE;) {
        struct links *node = &links[at];

        if (is_entering)
            is_outermost[at] = activations[paths[at].function]++ == 0;
        if ((is_entering = node->child != 0)) {
            at = node->child - 1;
            node->child = links[at].sibling;
        } else {
            activations[paths[at].function]--;
            at = paths[at].parent;
        }
    }
}

bool *outermost_paths(const struct profile *profile)
{
    const struct path *paths = profile->paths.items;
    struct links *links = memory_allocate(profile->paths.count, sizeof *links);
    uint32_t *activations = memory_allocate(profile->functions.count, sizeof *activations);
    bool *is_outermost = memory_allocate(profile->paths.count, sizeof *is_outermost);

    for (size_t path = profile->paths.count; path-- > 0;) {
        if (paths[path].parent == NONE) {
            mark_below(paths, path, links, activations, is_outermost);
            continue;
        }
        links[path].sibling = links[paths[path].parent].child;
        links[paths[path].parent].child = path + 1;
    }
    free(activations);
    free(links);
    return is_outermost;
}
