#include "analyzer/timeline/inspect.h"

#include "analyzer/base/search.h"
#include "analyzer/model/rows.h"
#include "analyzer/timeline/sampled_parts.h"
#include "analyzer/timeline/strands.h"

// How far a call's duration by its events may be from that in its row: rounding, and a signal that
// lands inside a hook.
enum { SLACK_NS = 2, SLACK_SHARE = 100 };

// For calls of one recording.
struct inspection {
    const struct profile *profile;
    const struct sought_call *calls;
    size_t count;
    struct strand_finder finder;
    ARRAY(const struct strand *) chain; // of one call, from its end back
};

static const struct slow_call *row_of(const struct inspection *inspection,
                                      const struct sought_call *call)
{
    return &inspection->profile->slow_calls.items[call->row];
}

static int64_t in_ns(const struct inspection *inspection, int64_t ticks)
{
    return amount_round((double)ticks *
                        ((double)inspection->finder.recording->header.femtoseconds_per_tick / 1e6));
}

static int compare_ranges(const void *left, const void *right)
{
    return COMPARE(((const struct chunk_range *)left)->first,
                   ((const struct chunk_range *)right)->first);
}

static void search_track(struct inspection *inspection, const struct track *track,
                         bool may_have_moved)
{
    const struct recording *recording = inspection->finder.recording;
    ARRAY(struct chunk_range) ranges = {0};

    for (size_t index = 0; index < inspection->count; index++) {
        const struct sought_call *call = &inspection->calls[index];

        if (may_have_moved || row_of(inspection, call)->thread == track->thread)
            array_append(&ranges, chunks_between(recording, track,
                                                 call->first_ticks == 0
                                                     ? INT64_MIN
                                                     : axis_ns(&recording->axis, call->first_ticks),
                                                 axis_ns(&recording->axis, call->last_ticks)));
    }
    array_sort(&ranges, compare_ranges);
    for (size_t next = 0; next < ranges.count;) {
        struct chunk_range run = ranges.items[next++];

        for (; next < ranges.count && ranges.items[next].first <= run.end; next++)
            run.end = ranges.items[next].end > run.end ? ranges.items[next].end : run.end;
        finder_search(&inspection->finder, track, run);
    }
    array_free(&ranges);
}

// By target, and then the latest first.
static int compare_strands(const void *left_item, const void *right_item)
{
    const struct strand *left = left_item, *right = right_item;

    return COMPARE(left->target, right->target)
               ?: COMPARE(right->to_clock, left->to_clock)
               ?: COMPARE(right->last_ticks, left->last_ticks);
}

static void search_tracks(struct inspection *inspection, bool may_have_moved)
{
    finder_forget_strands(&inspection->finder);
    array_each(track, &inspection->finder.recording->tracks)
        search_track(inspection, track, may_have_moved);
    array_sort(&inspection->finder.strands, compare_strands);
}

static bool is_last_strand(const struct strand *strand)
{
    return strand->how == CALL_ENDED || strand->how == CALL_UNFINISHED;
}

// How far the strand's end is from the call's, in nanoseconds; INT64_MAX if it is another call's.
static int64_t distance_of_ends(const struct inspection *inspection, const struct sought_call *call,
                                const struct strand *strand)
{
    const struct slow_call *row = row_of(inspection, call);
    int64_t duration_ns =
        amount_max(in_ns(inspection, amount_difference(strand->to_clock, call->start)), 0);
    int64_t error = llabs(duration_ns - row->duration_ns);

    if (!is_last_strand(strand) || strand->track->thread != row->thread ||
        error > SLACK_NS + row->duration_ns / SLACK_SHARE)
        return INT64_MAX;
    return amount_sum(error,
                      in_ns(inspection, amount_between(strand->last_ticks, call->last_ticks) +
                                            amount_between(call->last_ticks, strand->last_ticks)));
}

// Whether the strand can be what the call last did before `next`, which is NULL if the call's end
// is lost. Another thread's must join it exactly.
static bool comes_before(const struct inspection *inspection, const struct sought_call *call,
                         const struct strand *strand, const struct strand *next)
{
    const struct slow_call *row = row_of(inspection, call);

    if (!next)
        return strand->how != CALL_ENDED && strand->track->thread == row->thread &&
               strand->last_ticks >= call->first_ticks && strand->last_ticks <= call->last_ticks &&
               in_ns(inspection, amount_difference(strand->to_clock, call->start)) <=
                   row->duration_ns;
    if (is_last_strand(strand) || next->opening == TRACE_OPENING_ENTERED || strand == next)
        return false;
    if (strand->track != next->track)
        return strand->how == CALL_SUSPENDED && strand->to_clock == next->from_clock;
    return strand->to_clock <= next->from_clock && strand->last_ticks <= next->first_ticks;
}

static void find_chain(struct inspection *inspection, const struct sought_call *call)
{
    uint32_t target =
        finder_target(&inspection->finder, row_of(inspection, call)->function, call->start);
    const struct strand *strands = inspection->finder.strands.items, *next = NULL;
    size_t count = inspection->finder.strands.count;
    size_t first = count_leading(strands, count, item->target < target);
    size_t end = count_leading(strands, count, item->target <= target);
    int64_t least = INT64_MAX;

    inspection->chain.count = 0;
    for (size_t index = first; index < end; index++) {
        int64_t distance = distance_of_ends(inspection, call, &strands[index]);

        if (distance < least) {
            least = distance;
            next = &strands[index];
        }
    }
    if (next)
        array_append(&inspection->chain, next);
    for (size_t index = first; index < end; index++) {
        if (comes_before(inspection, call, &strands[index], next))
            array_append(&inspection->chain, next = &strands[index]);
    }
}

static bool is_chain_whole(const struct inspection *inspection, const struct sought_call *call)
{
    int64_t ticks = 0;

    array_each(strand, &inspection->chain)
        amount_add(&ticks, amount_difference((*strand)->to_clock, (*strand)->from_clock));
    return inspection->chain.count > 0 && amount_max(in_ns(inspection, ticks), 0) >=
                                              row_of(inspection, call)->duration_ns - SLACK_NS;
}

// Other threads are searched only if a call was continued from nowhere on its own.
static void find_strands(struct inspection *inspection, bool wants_slices)
{
    struct strand_finder *finder = &inspection->finder;
    bool may_have_moved = false;

    for (size_t index = 0; index < inspection->count; index++) {
        const struct sought_call *call = &inspection->calls[index];
        uint32_t target = finder_target(finder, row_of(inspection, call)->function, call->start);

        finder->targets.items[target].wants_parts |= call->wants_parts;
        finder->targets.items[target].wants_slices = wants_slices;
    }
    search_tracks(inspection, false);
    for (size_t index = 0; index < inspection->count && finder->recording->tracks.count > 1;
         index++) {
        find_chain(inspection, &inspection->calls[index]);
        if (is_chain_whole(inspection, &inspection->calls[index]))
            continue;
        array_each(strand, &inspection->chain)
            may_have_moved |= (*strand)->opening == TRACE_OPENING_CONTINUED;
    }
    if (may_have_moved)
        search_tracks(inspection, true);
}

static void store_waits(const struct inspection *inspection, const struct sought_call *call,
                        struct slow_call *row)
{
    if (row->knows_waits || !is_chain_whole(inspection, call))
        return;

    const struct strand *last = inspection->chain.items[0];

    row->knows_waits = notes_all_waits(call->recording, last->track, last->how);
    for (size_t index = 0; row->knows_waits && index < inspection->chain.count; index++) {
        struct waited waited = inspection->chain.items[index]->waited;

        amount_add(&row->blocked_ns, in_ns(inspection, waited.blocked));
        amount_add(&row->preempted_ns, in_ns(inspection, waited.preempted));
    }
}

// What is rounded is the sum so far, so that the parts add up to the call's duration.
static void store_parts(const struct inspection *inspection, struct slow_call *row,
                        struct profile *profile)
{
    const struct strand_finder *finder = &inspection->finder;
    struct row_index parts = {0};
    int64_t ticks = 0;

    row->has_parts = true;
    array_each(strand, &inspection->chain) {
        for (uint32_t next = (*strand)->first_piece; next != NONE;
             next = finder->pieces.items[next].next) {
            const struct piece *piece = &finder->pieces.items[next];
            struct slow_call_part part = part_of_call(row, piece->path);
            int64_t before_ns = in_ns(inspection, ticks);

            amount_add(&ticks, piece->self);
            part.calls = piece->calls;
            part.self_ns = amount_difference(in_ns(inspection, ticks), before_ns);
            part.blocked_ns = in_ns(inspection, piece->waited.blocked);
            part.preempted_ns = in_ns(inspection, piece->waited.preempted);
            if (piece->path != NONE && finder->timeline->verdicts[piece->path].is_ignored)
                amount_add(&row->ignored_ns, part.self_ns);
            else
                rows_merge(profile, TABLE(slow_call_parts), &parts, &part);
        }
    }
    row->ignored_ns = amount_clamp(row->ignored_ns, 0, row->duration_ns);
    row_index_free(&parts);
}

static void inspection_free(struct inspection *inspection)
{
    finder_free(&inspection->finder);
    array_free(&inspection->chain);
}

static bool needs_inspecting(const struct profile *profile, const struct sought_call *call)
{
    return call->wants_parts || (!profile->slow_calls.items[call->row].knows_waits &&
                                 call->recording->header.probes & TRACE_PROBE_NOTED_WAITS);
}

static int compare_recordings(const void *left_item, const void *right_item)
{
    const struct sought_call *left = left_item, *right = right_item;

    return COMPARE(left->recording, right->recording) ?: COMPARE(left->row, right->row);
}

static void store_sampled_parts(struct profile *profile, const struct sought_call *calls,
                                size_t count)
{
    for (const struct sought_call *call = calls; call < calls + count; call++) {
        if (call->wants_parts && call->kept)
            sampled_parts_store(profile, &profile->slow_calls.items[call->row], call->kept);
    }
}

void timeline_inspect(const struct timeline *timeline, struct profile *profile,
                      const struct sought_calls *sought)
{
    ARRAY(struct sought_call) calls = {0};

    array_each(call, &sought->calls) {
        if (needs_inspecting(profile, call))
            array_append(&calls, *call);
    }
    array_sort(&calls, compare_recordings);
    for (size_t first = 0, end = 0; first < calls.count; first = end) {
        struct recording *recording = calls.items[first].recording;

        while (end < calls.count && calls.items[end].recording == recording)
            end++;

        if (recording_is_light(recording)) {
            store_sampled_parts(profile, &calls.items[first], end - first);
            continue;
        }

        struct inspection inspection = {profile, &calls.items[first], end - first,
                                        .finder = {.timeline = timeline, .recording = recording}};

        find_strands(&inspection, false);
        for (const struct sought_call *call = &calls.items[first]; call < calls.items + end;
             call++) {
            find_chain(&inspection, call);
            store_waits(&inspection, call, &profile->slow_calls.items[call->row]);
            if (call->wants_parts)
                store_parts(&inspection, &profile->slow_calls.items[call->row], profile);
        }
        inspection_free(&inspection);
    }
    array_free(&calls);
}

static int compare_ranks(const void *left, const void *right, void *rows)
{
    return compare_slowest_first((struct slow_call *)rows + ((const struct sought_call *)left)->row,
                                 (struct slow_call *)rows +
                                     ((const struct sought_call *)right)->row);
}

void timeline_excerpt_call(struct timeline *timeline, const struct profile *profile,
                           struct sought_calls *sought, size_t number)
{
    struct timeline_excerpt *excerpt = &timeline->excerpt;

    *excerpt = (struct timeline_excerpt){.is_set = true,
                                         .since_ns = INT64_MAX,
                                         .until_ns = INT64_MIN,
                                         .is_of_call = true,
                                         .function = NONE};
    if (number > sought->calls.count)
        return;
    array_sort_with(&sought->calls, compare_ranks, profile->slow_calls.items);

    const struct sought_call *call = &sought->calls.items[number - 1];
    const struct axis *axis = &call->recording->axis;
    struct inspection inspection = {profile, call, 1,
                                    .finder = {.timeline = timeline, .recording = call->recording}};

    find_strands(&inspection, true);
    find_chain(&inspection, call);
    excerpt->function = row_of(&inspection, call)->function;
    excerpt->start = call->start;
    array_each(link, &inspection.chain) {
        const struct strand *strand = *link;
        const struct slice *slices = inspection.finder.slices.items;

        excerpt->since_ns = amount_min(excerpt->since_ns, axis_ns(axis, strand->first_ticks));
        excerpt->until_ns = amount_max(excerpt->until_ns, axis_ns(axis, strand->last_ticks));
        for (uint32_t next = strand->first_slice; next != NONE; next = slices[next].next)
            *map_slot(&excerpt->slices, strand->track->thread, slices[next].ticks) = 0;
    }
    inspection_free(&inspection);
}
