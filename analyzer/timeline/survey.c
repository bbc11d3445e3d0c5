// What is settled before a report is written: what the filters keep, and how whole the timeline is.
#include "analyzer/timeline/walk.h"

#define copy_array(to, from)                                                                       \
    array_each(item, from)                                                                         \
    array_append(to, *item)

static void keep_whole(struct profile *whole, const struct profile *profile)
{
    profile_init(whole);
    copy_array(&whole->processes, &profile->processes);
    copy_array(&whole->threads, &profile->threads);
    copy_array(&whole->modules, &profile->modules);
    copy_array(&whole->functions, &profile->functions);
    copy_array(&whole->paths, &profile->paths);
}

static void judge_paths(struct timeline *timeline)
{
    const struct reduction *filter = &timeline->filter;

    timeline->verdicts = memory_allocate(timeline->whole.paths.count, sizeof *timeline->verdicts);
    for (size_t index = 0; index < timeline->whole.paths.count; index++) {
        const struct path *path = &timeline->whole.paths.items[index];
        struct verdict *verdict = &timeline->verdicts[index];

        if (path->parent != NONE)
            *verdict = timeline->verdicts[path->parent];
        verdict->is_focused |= !filter->focused || filter->focused[path->function];
        verdict->is_ignored |= filter->ignored && filter->ignored[path->function];
    }
}

bool timeline_keeps_thread(const struct timeline *timeline, const struct track *track)
{
    return !timeline->filter.kept_threads || timeline->filter.kept_threads[track->thread];
}

bool timeline_keeps_process(const struct timeline *timeline, const struct recording *recording)
{
    array_each(strand, &recording->strands) {
        if (timeline_keeps_thread(timeline, &strand->track))
            return true;
    }
    return !timeline->filter.kept_threads;
}

bool timeline_hides(const struct timeline *timeline, uint32_t function)
{
    return timeline->filter.hidden && timeline->filter.hidden[function];
}

static void survey_step(void *context, const struct step *step)
{
    struct survey *survey = context;

    survey->calls += step->kind == STEP_BEGIN && step->opening == TRACE_OPENING_ENTERED;
    survey->has_gaps |= step->kind == STEP_GAP;
    if (step->kind == STEP_END)
        survey->last_ns = step->at_ns;
}

static void survey_recording(struct timeline *timeline, struct recording *recording,
                             struct profile *profile)
{
    const char *trace = timeline->whole.processes.items[recording->process].trace;
    bool is_damaged = false;
    int64_t surplus = 0;

    array_each(strand, &recording->strands) {
        struct walk walk = {timeline, recording, &strand->track, .take = survey_step,
                            .context = &strand->survey};

        if (!timeline_keeps_thread(timeline, &strand->track))
            continue;

        struct faults faults = walk_track(&walk);

        is_damaged |= faults.is_damaged;
        surplus += faults.surplus;
    }
    if (is_damaged || recording->file.is_damaged) {
        profile->complete = false;
        profile_warn(profile, "%s has a damaged timeline, of which parts are left out.", trace);
    }
    if (surplus > 0)
        profile_warn(profile,
                     "%s has %s %s on its timeline that its counts do not have, so some may be "
                     "misnamed. A signal handler that jumps out of a hook can cause this.",
                     trace, readable_count(surplus).text, plural(surplus, "call", "calls"));
}

bool timeline_filter(void *state, struct profile *profile, const struct filter *filter,
                     struct error *error)
{
    struct timeline *timeline = state;

    keep_whole(&timeline->whole, profile);
    // A report's header is then about the same calls as the rest of it.
    if (!filter_mark(profile, filter, &timeline->filter, error) ||
        !profile_filter(profile, filter, error))
        return false;
    judge_paths(timeline);
    array_each(recording, &timeline->recordings)
        survey_recording(timeline, recording, profile);
    return true;
}

int64_t timeline_calls(const struct timeline *timeline)
{
    int64_t calls = 0;

    array_each(recording, &timeline->recordings) {
        array_each(strand, &recording->strands)
            calls += strand->survey.calls;
    }
    return calls;
}

void timeline_describe(const struct timeline *timeline, struct writer *text)
{
    int64_t calls = timeline_calls(timeline), least_ns = 0, depth = 0, ring_mb = 0;

    array_each(recording, &timeline->recordings) {
        const struct trace_header *header = &recording->header;

        least_ns = amount_max(least_ns, amount_of_unsigned(header->timeline_min_ns));
        if (header->timeline_depth != 0 && (depth == 0 || header->timeline_depth < depth))
            depth = header->timeline_depth;
        array_each(strand, &recording->strands) {
            if (strand->survey.has_gaps)
                ring_mb = amount_max(ring_mb, header->timeline_ring_mb);
        }
    }
    write_format(text, "%s %s.", readable_count(calls).text, plural(calls, "call", "calls"));
    if (least_ns > 0)
        write_format(text, " Those under %s were not kept.", readable_duration(least_ns).text);
    if (depth > 0)
        write_format(text, " Those below level %s were not kept.", readable_count(depth).text);
    if (ring_mb > 0)
        write_format(text, " A ring of %s MB has lost the oldest.", readable_count(ring_mb).text);
}
