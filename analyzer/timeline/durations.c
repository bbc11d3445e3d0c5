#include "analyzer/timeline/durations.h"

#include "analyzer/timeline/ranking.h"
#include "analyzer/timeline/tallies.h"

enum { PRECISION = 7 }; // of a bucket, in bits

// What one thread has shown of a function so far.
struct thread_calls {
    uint32_t thread; // plus 1
    int64_t recorded, entered, timed;
    int64_t open; // calls of it that enclose the present step
    bool is_cut;  // its records say that tail calls cut some calls short
};

struct function_state {
    bool has_row;
    struct durations row;
    struct thread_calls in_thread;
    struct ranking ranking;
    int64_t unseen_calls; // of those in its tallies: how many the timeline has not shown
};

struct duration_recorder {
    const struct timeline *timeline;
    struct profile *profile;
    struct duration_request request;
    struct function_state *functions;
    ARRAY(uint32_t) in_process, in_thread; // the functions seen there
    struct map bins;                       // the profile's that have no process yet
    struct ranking chosen_ranking;
    struct sought_calls stored;
    struct recording *recording;
    uint32_t thread;
    uint32_t owner;     // the process that gets the rows: one that the filters keep
    bool takes_tallies; // of this recording
};

static bool is_chosen(const struct duration_recorder *recorder, uint32_t function)
{
    return !recorder->request.functions || recorder->request.functions[function];
}

// Whether its ended calls are taken from its tallies, which have all of them.
static bool is_tallied(const struct duration_recorder *recorder, uint32_t function)
{
    return recorder->takes_tallies && watches_hold(&recorder->recording->watches, function);
}

static struct function_state *process_state_of(struct duration_recorder *recorder,
                                               uint32_t function)
{
    struct function_state *state = &recorder->functions[function];

    if (!state->has_row) {
        state->row = (struct durations){
            .function = function, .min_ns = INT64_MAX, .least_cut_ns = INT64_MAX};
        state->has_row = true;
        state->unseen_calls = 0;
        array_append(&recorder->in_process, function);
    }
    return state;
}

static struct function_state *state_of(struct duration_recorder *recorder, uint32_t function)
{
    struct function_state *state = process_state_of(recorder, function);

    if (state->in_thread.thread != recorder->thread + 1) {
        state->in_thread = (struct thread_calls){.thread = recorder->thread + 1};
        array_append(&recorder->in_thread, function);
    }
    return state;
}

static struct ranking *ranking_of(struct duration_recorder *recorder, uint32_t function)
{
    return recorder->request.ranks_together ? &recorder->chosen_ranking
                                            : &recorder->functions[function].ranking;
}

static void rank_call(struct duration_recorder *recorder, const struct step *end, bool is_nested)
{
    struct ranking *ranking = ranking_of(recorder, end->function);
    size_t wanted = recorder->request.slow_calls;

    if (!ranking_may_take(ranking, wanted, end->duration_ns))
        return;
    if (is_tallied(recorder, end->function) &&
        watches_keep_call(&recorder->recording->watches, recorder->thread, end->function,
                          end->start))
        return;

    struct slow_call call = {
        .function = end->function,
        .duration_ns = end->duration_ns,
        .entered_unix_ns = amount_sum(recorder->timeline->limits.start_unix_ns, end->entered_ns),
        .thread = recorder->thread,
        .depth = end->depth,
        .path = end->path,
        .is_doubtful = end->is_doubtful,
        .is_cut = end->is_cut,
        .is_open = end->how == CALL_UNFINISHED,
        .began_in_pause = end->began_in_pause,
        .entered_earlier = end->entered_earlier,
        .is_nested = is_nested,
        .knows_waits = end->knows_waits,
        .blocked_ns = end->knows_waits ? end->blocked_ns : 0,
        .preempted_ns = end->knows_waits ? end->preempted_ns : 0,
    };
    struct sought_call place = {.recording = recorder->recording,
                                .start = end->start,
                                .first_ticks = end->entered_earlier ? 0 : end->entered_ticks,
                                .last_ticks = end->ticks};

    ranking_offer(ranking, wanted, &call, place, end->values);
}

// So many calls, of which the longest took `ns`.
static void add_to_bin(struct duration_recorder *recorder, uint32_t function, int64_t count,
                       int64_t ns, bool is_doubtful)
{
    struct duration_bin first = {NONE, function, trace_bucket(ns, PRECISION), .greatest_ns = -1};
    uint32_t index = map_find_or_append(&recorder->bins, first.function, first.bucket,
                                        &recorder->profile->duration_bins, first);
    struct duration_bin *bin = &recorder->profile->duration_bins.items[index];

    amount_add(&bin->count, count);
    if (ns > bin->greatest_ns) {
        bin->greatest_ns = ns;
        bin->is_doubtful = is_doubtful;
    }
}

static void add_call(struct durations *row, const struct step *end)
{
    if (end->duration_ns < row->min_ns) {
        row->min_ns = end->duration_ns;
        row->min_is_doubtful = end->is_doubtful;
    }
    if (end->is_cut)
        row->least_cut_ns = amount_min(row->least_cut_ns, end->duration_ns);
    row->has_cut_calls |= end->is_cut;
    row->open_calls += end->how == CALL_UNFINISHED;
    amount_add(&row->sum_ns, end->duration_ns);
}

void durations_take_step(struct duration_recorder *recorder, const struct step *step)
{
    if (step->kind != STEP_BEGIN && step->kind != STEP_END)
        return;

    struct function_state *state = state_of(recorder, step->function);
    struct thread_calls *calls = &state->in_thread;
    bool is_entered = step->opening == TRACE_OPENING_ENTERED;

    state->row.entries += step->kind == STEP_BEGIN && is_entered;
    if (!is_chosen(recorder, step->function))
        return;
    if (step->kind == STEP_BEGIN) {
        calls->entered += is_entered;
        calls->open++;
        return;
    }
    calls->open--;
    calls->entered -= step->how == CALL_LOST && is_entered;
    if (step->how == CALL_SUSPENDED || step->how == CALL_LOST ||
        (step->is_fragment && !step->began_in_pause))
        return;
    if (step->how == CALL_ENDED && !step->is_fragment && is_tallied(recorder, step->function)) {
        state->unseen_calls--;
        rank_call(recorder, step, calls->open > 0);
        return;
    }
    if (calls->open == 0)
        amount_add(step->is_fragment ? &state->row.parts_ns : &state->row.total_ns,
                   step->duration_ns);
    rank_call(recorder, step, calls->open > 0);
    state->row.parts += step->is_fragment;
    if (step->is_fragment)
        return;
    calls->timed++;
    add_call(&state->row, step);
    add_to_bin(recorder, step->function, 1, step->duration_ns, step->is_doubtful);
}

static void store_ranking(struct duration_recorder *recorder, struct ranking *ranking)
{
    const struct duration_request *request = &recorder->request;

    ranking_finish(ranking, request->slow_calls, &recorder->profile->strings);
    array_each(call, &ranking->calls) {
        size_t number = call - ranking->calls.items + 1;

        call->row.process = recorder->owner;
        call->place.row = array_append(&recorder->profile->slow_calls, call->row);
        call->place.wants_parts =
            is_marked(request->functions_with_parts, call->row.function) &&
            (number <= request->calls_with_parts || number == request->picked_call);
        array_append(&recorder->stored.calls, call->place);
    }
    ranking_free(ranking);
}

// Gives all that is gathered to the owner.
static void store_rows(struct duration_recorder *recorder)
{
    struct profile *profile = recorder->profile;

    array_each(function, &recorder->in_process) {
        struct function_state *state = &recorder->functions[*function];

        state->row.process = recorder->owner;
        state->row.has_only_slowest = state->unseen_calls > 0;
        array_append(&profile->durations, state->row);
        store_ranking(recorder, &state->ranking);
        state->has_row = false;
    }
    store_ranking(recorder, &recorder->chosen_ranking);
    for (size_t count = recorder->bins.count; count > 0; count--)
        profile->duration_bins.items[profile->duration_bins.count - count].process =
            recorder->owner;
    map_free(&recorder->bins);
    recorder->in_process.count = 0;
}

// A tally has no calls inside, so this is the least that the overhead leaves in doubt.
static int64_t doubtful_ns(const struct duration_recorder *recorder)
{
    double most = 0;

    array_each(track, &recorder->recording->tracks) {
        double ns = recorder->timeline->whole.threads.items[track->thread].call_doubt_ns;

        most = ns > most ? ns : most;
    }
    return amount_round(2 * most);
}

static void take_tally(struct duration_recorder *recorder, uint32_t function,
                       const struct trace_tally *tally, int64_t doubt_ns)
{
    const struct trace_header *header = &recorder->recording->header;
    struct function_state *state = process_state_of(recorder, function);
    struct durations *row = &state->row;
    int64_t sum_ns = ticks_to_ns(header, amount_max(tally->durations.sum, 0)), least_ns, most_ns;

    for (uint32_t bucket = 0; bucket < TRACE_FINE_BUCKETS; bucket++) {
        int64_t count = amount_of_unsigned(tally->buckets[bucket]);

        if (count == 0)
            continue;
        bucket_bounds(recorder->recording, &tally->durations, bucket, bucket, &least_ns, &most_ns);
        add_to_bin(recorder, function, count, most_ns, most_ns < doubt_ns);
        amount_add(&state->unseen_calls, count);
        row->min_ns = amount_min(row->min_ns, least_ns);
    }
    row->min_is_doubtful = row->min_ns < doubt_ns;
    amount_add(&row->sum_ns, sum_ns);
    amount_add(&row->total_ns, sum_ns);
    if (tally->least_cut != INT64_MAX) {
        row->has_cut_calls = true;
        row->least_cut_ns =
            amount_min(row->least_cut_ns, ticks_to_ns(header, amount_max(tally->least_cut, 0)));
    }
}

static void take_kept_call(struct duration_recorder *recorder, const struct kept_call *kept,
                           int64_t doubt_ns)
{
    struct recording *recording = recorder->recording;
    const struct trace_slow_call *fields = kept->fields;
    int64_t duration_ns = ticks_to_ns(&recording->header, fields->duration);
    struct slow_call call = {
        .function = kept->watch->function,
        .duration_ns = duration_ns,
        .entered_unix_ns = amount_sum(recorder->timeline->limits.start_unix_ns,
                                      axis_ns(&recording->axis, fields->entered_ticks)),
        .thread = kept->thread,
        .path = kept->path,
        .is_doubtful = duration_ns < doubt_ns,
        .is_cut = fields->flags & TRACE_CALL_CUT,
        .is_nested = kept->is_nested,
        .knows_waits = kept->knows_waits,
        .blocked_ns = kept->knows_waits ? kept->blocked_ns : 0,
        .preempted_ns = kept->knows_waits ? kept->preempted_ns : 0,
        .was_left = fields->flags & TRACE_CALL_LEFT,
        .is_sampled = recording_is_light(recording),
        .samples = kept->samples,
    };
    struct sought_call place = {.recording = recording,
                                .start = fields->start,
                                .first_ticks = fields->entered_ticks,
                                .last_ticks = fields->ended_ticks,
                                .kept = kept};

    recorder->owner = recording->process;
    process_state_of(recorder, call.function);
    ranking_offer(ranking_of(recorder, call.function), recorder->request.slow_calls, &call, place,
                  &(struct call_values){kept->watch->signature, fields->arguments, fields->result,
                                        sizeof fields->arguments, sizeof fields->result});
}

static bool is_wanted(const struct duration_recorder *recorder, const struct recorded_watch *watch)
{
    return watch && is_chosen(recorder, watch->function) &&
           !timeline_hides(recorder->timeline, watch->function);
}

void durations_begin_process(struct duration_recorder *recorder, struct recording *recording)
{
    const struct watches *watches = &recording->watches;

    if (recorder->request.keeps_processes_apart)
        store_rows(recorder);
    recorder->recording = recording;
    if (recorder->request.keeps_processes_apart)
        recorder->owner = recording->process;
    recorder->takes_tallies =
        watches->all.count > 0 && !timeline_parts_calls(recorder->timeline, recording);
    if (!recorder->takes_tallies)
        return;

    int64_t doubt_ns = doubtful_ns(recorder);

    array_each(tally, &watches->kept.tallies) {
        const struct recorded_watch *watch = watch_numbered(watches, (*tally)->watch);

        if (is_wanted(recorder, watch))
            take_tally(recorder, watch->function, *tally, doubt_ns);
    }
    array_each(call, &watches->calls) {
        if (is_wanted(recorder, call->watch))
            take_kept_call(recorder, call, doubt_ns);
    }
    tallies_store(recorder->profile, recording, recorder->request.functions);
}

void durations_begin_thread(struct duration_recorder *recorder, const struct track *track)
{
    const struct recording *recording = recorder->recording;

    recorder->thread = track->thread;
    recorder->owner = recording->process;
    for (uint32_t id = 1; id <= track->record_count && !recording_is_light(recording); id++) {
        const struct track_record *record = &track->records[id];

        if (!walk_shows_record(recorder->timeline, record))
            continue;

        uint32_t function = recorder->timeline->whole.paths.items[record->path].function;

        if (!is_chosen(recorder, function))
            continue;

        struct function_state *state = state_of(recorder, function);

        amount_add(&state->in_thread.recorded, is_tallied(recorder, function) ? 0 : record->calls);
        state->in_thread.is_cut |= record->calls > 0 && track_cuts_calls(track, record, 0);
        amount_add(&state->row.self_ns, ticks_to_ns(&recording->header, record->self));
    }
}

// If a minimum duration is all that kept calls out, their rank is known though their length is not.
// But a call that was cut short may have been long.
void durations_end_thread(struct duration_recorder *recorder, bool has_gaps)
{
    const struct trace_header *header = &recorder->recording->header;
    bool are_short = header->timeline_min_ns && !header->timeline_depth && !has_gaps;

    array_each(function, &recorder->in_thread) {
        const struct thread_calls *calls = &recorder->functions[*function].in_thread;
        struct durations *row = &recorder->functions[*function].row;
        int64_t missing = calls->recorded - amount_max(calls->entered, calls->timed);

        if (missing <= 0)
            continue;
        row->has_cut_calls |= calls->is_cut;
        if (!are_short || calls->is_cut) {
            amount_add(&row->unknown_calls, missing);
            continue;
        }
        amount_add(&row->short_calls, missing);
        row->short_ns = amount_max(row->short_ns, amount_of_unsigned(header->timeline_min_ns));
    }
    recorder->in_thread.count = 0;
}

struct duration_recorder *durations_begin(const struct timeline *timeline, struct profile *profile,
                                          struct duration_request request)
{
    struct duration_recorder *recorder = memory_allocate(1, sizeof *recorder);

    *recorder = (struct duration_recorder){
        timeline, profile, request,
        .functions = memory_allocate(profile->functions.count, sizeof *recorder->functions)};
    return recorder;
}

void durations_end(struct duration_recorder *recorder, struct sought_calls *calls)
{
    store_rows(recorder);
    array_move(&calls->calls, &recorder->stored.calls);
    array_free(&recorder->in_process);
    array_free(&recorder->in_thread);
    free(recorder->functions);
    free(recorder);
}
