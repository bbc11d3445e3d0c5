#include "analyzer/timeline/survey.h"

#include "analyzer/timeline/excerpt.h"
#include "analyzer/timeline/tallies.h"

struct surveyor {
    struct timeline *timeline;
    struct duration_recorder *durations; // or NULL
    struct track *track;
};

static void take_step(void *context, const struct step *step)
{
    struct surveyor *surveyor = context;
    struct timeline *timeline = surveyor->timeline;

    timeline->calls += step->kind == STEP_BEGIN &&
                       (step->opening == TRACE_OPENING_ENTERED ||
                        (step->opening == TRACE_OPENING_RESTATED && timeline->excerpt.is_set));
    timeline->deep_calls +=
        step->kind == STEP_END && step->depth >= MOST_VIEWER_LEVELS && step->how != CALL_SUSPENDED;
    surveyor->track->is_in_excerpt |= step->kind < STEP_CPU_NS;
    surveyor->track->has_gaps |= step->kind == STEP_GAP;
    if (step->kind == STEP_END)
        surveyor->track->last_ns = step->at_ns;
    if (surveyor->durations)
        durations_take_step(surveyor->durations, step);
}

static void survey_recording(struct surveyor *surveyor, struct recording *recording,
                             struct profile *profile)
{
    struct timeline *timeline = surveyor->timeline;
    const char *trace = profile->processes.items[recording->process].trace;
    bool is_damaged = false;
    int64_t surplus = 0;

    tallies_warn(profile, recording);
    if (surveyor->durations)
        durations_begin_process(surveyor->durations, recording);
    array_each(track, &recording->tracks) {
        if (!timeline_keeps_thread(timeline, track))
            continue;
        surveyor->track = track;
        if (surveyor->durations)
            durations_begin_thread(surveyor->durations, track);

        struct faults faults =
            walk_track(&(struct walk){timeline, recording, track, take_step, .context = surveyor});

        track->is_indexed = track->is_in_excerpt = true;
        timeline->end_ns =
            amount_max(timeline->end_ns, axis_ns(&recording->axis, track->end_ticks));
        if (surveyor->durations)
            durations_end_thread(surveyor->durations, track->has_gaps);
        if (track->has_gaps)
            timeline->limits.ring_mb =
                amount_max(timeline->limits.ring_mb, recording->header.timeline_ring_mb);
        is_damaged |= faults.is_damaged;
        surplus += faults.surplus;
    }
    if (is_damaged || recording->file.is_damaged)
        profile_warn_of_topic(
            profile, TOPIC_TIMELINE, true,
            memory_format("%s has a damaged timeline, of which parts are left out.", trace));
    if (surplus > 0)
        profile_warn_of_topic(
            profile, TOPIC_TIMELINE, false,
            memory_format(
                "%s has %s %s on its timeline that its counts do not have, so some may be "
                "misnamed. A signal handler that jumps out of a hook can cause this.",
                trace, readable_count(surplus).text, plural(surplus, "call", "calls")));
}

void timeline_survey(struct timeline *timeline, struct profile *profile,
                     const struct duration_request *request, struct sought_calls *calls)
{
    struct surveyor surveyor = {
        timeline, .durations = request ? durations_begin(timeline, profile, *request) : NULL};

    array_each(recording, &timeline->recordings)
        survey_recording(&surveyor, recording, profile);
    if (request)
        durations_end(surveyor.durations, calls);
    array_append(&profile->timeline_limits, timeline->limits);
}

void timeline_survey_excerpt(struct timeline *timeline)
{
    timeline->calls = timeline->deep_calls = 0;
    array_each(recording, &timeline->recordings) {
        array_each(track, &recording->tracks) {
            struct surveyor surveyor = {timeline, .track = track};

            track->is_in_excerpt = track->has_gaps = false;
            track->last_ns = 0;
            if (timeline_keeps_thread(timeline, track))
                walk_excerpt(
                    &(struct walk){timeline, recording, track, take_step, .context = &surveyor});
            if (timeline->excerpt.is_of_call && track->last_ns == 0)
                track->is_in_excerpt = false;
        }
    }
}
