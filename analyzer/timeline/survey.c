#include "analyzer/timeline/survey.h"

struct surveyor {
    struct timeline *timeline;
    struct duration_recorder *durations; // or NULL
    struct track *track;
};

static void take_step(void *context, const struct step *step)
{
    struct surveyor *surveyor = context;

    surveyor->timeline->calls += step->kind == STEP_BEGIN && step->opening == TRACE_OPENING_ENTERED;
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

    array_each(track, &recording->tracks) {
        if (!timeline_keeps_thread(timeline, track))
            continue;
        surveyor->track = track;
        if (surveyor->durations)
            durations_begin_thread(surveyor->durations, recording, track);

        struct faults faults =
            walk_track(&(struct walk){timeline, recording, track, take_step, .context = surveyor});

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
                     const struct duration_request *request)
{
    struct surveyor surveyor = {
        timeline, .durations = request ? durations_begin(timeline, profile, *request) : NULL};

    array_each(recording, &timeline->recordings)
        survey_recording(&surveyor, recording, profile);
    if (request)
        durations_end(surveyor.durations);
    array_append(&profile->timeline_limits, timeline->limits);
}
