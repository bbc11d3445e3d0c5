#include "analyzer/ranks/gather.h"

#include "analyzer/ranks/pool.h"
#include "analyzer/transform/join.h"

// The processes of the pooled parts that are kept, and their ranks' runs.
struct claims {
    struct map images, runs;
};

static size_t pooled_size(const struct profile *part)
{
    return profile_is_pooled(part) ? part->processes.count : 0;
}

// A pool can neither give a rank back nor add to one. A part that holds nothing new is emptied.
static bool check_part(struct claims *claims, struct profile *part, struct error *error)
{
    const struct process *clash = NULL;
    bool is_pooled = profile_is_pooled(part);
    size_t repeats = 0;

    array_each(process, &part->processes) {
        bool is_repeat = map_find(&claims->images, process->image_id, 0) != NONE;

        repeats += is_repeat;
        if (map_find(&claims->runs, process->run_id, process->rank) != NONE &&
            (is_pooled || !is_repeat))
            clash = process;
    }
    if (is_pooled && repeats == part->processes.count) {
        profile_free(part);
        profile_init(part);
    } else if (clash) {
        return error_set(error,
                         "rank %d (%s) is in two of the inputs, and a pack of more than %d ranks "
                         "cannot be taken apart. Give each rank, with its children, to one pack.",
                         clash->rank, clash->trace, MOST_RANKS_APART);
    }
    for (size_t index = 0; is_pooled && index < part->processes.count; index++) {
        const struct process *process = &part->processes.items[index];

        *map_slot(&claims->images, process->image_id, 0) = 0;
        if (process->rank >= 0)
            *map_slot(&claims->runs, process->run_id, process->rank) = 0;
    }
    return true;
}

static int compare_parts(const void *left, const void *right)
{
    return COMPARE(pooled_size(right), pooled_size(left));
}

static bool check_overlap(struct gathering *gathering, struct error *error)
{
    struct claims claims = {0};
    bool success = true;

    array_sort(&gathering->parts, compare_parts);
    array_each(part, &gathering->parts)
        success = success && check_part(&claims, part, error);
    map_free(&claims.images);
    map_free(&claims.runs);
    return success;
}

static void free_parts(struct gathering *gathering)
{
    array_each(part, &gathering->parts)
        profile_free(part);
    array_free(&gathering->parts);
}

bool gathering_finish(struct gathering *gathering, struct profile *joined, struct error *error)
{
    if (gathering->must_pool && !check_overlap(gathering, error))
        return false;
    profiles_join(joined, gathering->parts.items, gathering->parts.count);
    free_parts(gathering);
    if (gathering->must_pool)
        profile_pool(joined);
    return true;
}

bool gathering_add(struct gathering *gathering, struct profile *part, struct error *error)
{
    struct profile joined;

    array_each(process, &part->processes) {
        if (process->rank >= 0)
            map_number(&gathering->ranks, process->rank, 0);
    }
    gathering->must_pool |= profile_is_pooled(part) || (!gathering->keeps_ranks_apart &&
                                                        gathering->ranks.count > MOST_RANKS_APART);
    gathering->load += profile_is_pooled(part) ? 1 : part->processes.count;
    array_append(&gathering->parts, *part);
    profile_init(part);
    if (!gathering->must_pool || gathering->load <= MOST_RANKS_APART)
        return true;
    profile_init(&joined);

    bool success = gathering_finish(gathering, &joined, error);

    array_append(&gathering->parts, joined);
    gathering->load = 1;
    return success;
}

void gathering_free(struct gathering *gathering)
{
    free_parts(gathering);
    map_free(&gathering->ranks);
}
