#include "analyzer/timeline/durations.h"

enum { PRECISION = 7 }; // of a bucket, in bits

// What one thread has shown of a function so far.
struct thread_calls {
    uint32_t thread; // plus 1
    int64_t recorded, entered, timed;
    int64_t open; // calls of it that enclose the present step
    bool is_cut;  // its records say that tail calls cut some calls short
};

// It starts with its row, for compare_slowest_first.
struct ranked_call {
    struct slow_call row;
    struct sought_call place;
};

// The slowest calls so far. Once it is full, those up to `slow_calls` are in order.
struct ranking {
    ARRAY(struct ranked_call) calls;
    bool is_full;
};

struct function_state {
    bool has_row;
    struct durations row;
    struct thread_calls in_thread;
    struct ranking ranking;
};

struct duration_recorder {
    const struct timeline *timeline;
    struct profile *profile;
    struct duration_request request;
    bool *chosen;
    struct function_state *functions;
    ARRAY(uint32_t) in_process, in_thread; // the functions seen there
    struct map bins;                       // the profile's that have no process yet
    struct ranking chosen_ranking;
    struct sought_calls stored;
    struct recording *recording;
    uint32_t thread;
};

// Like a floating-point number: the place of the top bit, then the PRECISION bits after it.
static uint32_t bucket_of(int64_t ns)
{
    int shift = 63 - __builtin_clzll(ns | 1 << PRECISION) - PRECISION;

    return (shift << PRECISION) + (ns >> shift);
}

static struct function_state *state_of(struct duration_recorder *recorder, uint32_t function)
{
    struct function_state *state = &recorder->functions[function];

    if (!state->has_row) {
        state->row = (struct durations){
            .function = function, .min_ns = INT64_MAX, .least_cut_ns = INT64_MAX};
        state->has_row = true;
        array_append(&recorder->in_process, function);
    }
    if (state->in_thread.thread != recorder->thread + 1) {
        state->in_thread = (struct thread_calls){.thread = recorder->thread + 1};
        array_append(&recorder->in_thread, function);
    }
    return state;
}

static void drop_the_faster(struct ranking *ranking, size_t wanted)
{
    array_sort(&ranking->calls, compare_slowest_first);
    ranking->is_full = ranking->calls.count >= wanted;
    if (ranking->is_full)
        ranking->calls.count = wanted;
}

static void rank_call(struct duration_recorder *recorder, struct ranking *ranking,
                      const struct step *end, bool is_nested)
{
    size_t wanted = recorder->request.slow_calls;

    if (ranking->is_full && end->duration_ns < ranking->calls.items[wanted - 1].row.duration_ns)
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

    if ((!ranking->is_full ||
         compare_slowest_first(&call, &ranking->calls.items[wanted - 1]) < 0) &&
        array_append(&ranking->calls, (struct ranked_call){call, place}) >= 2 * wanted)
        drop_the_faster(ranking, wanted);
}

static void add_to_bin(struct duration_recorder *recorder, const struct step *end)
{
    struct duration_bin first = {NONE, end->function, bucket_of(end->duration_ns),
                                 .greatest_ns = -1};
    uint32_t index = map_find_or_append(&recorder->bins, first.function, first.bucket,
                                        &recorder->profile->duration_bins, first);
    struct duration_bin *bin = &recorder->profile->duration_bins.items[index];

    bin->count++;
    if (end->duration_ns > bin->greatest_ns) {
        bin->greatest_ns = end->duration_ns;
        bin->is_doubtful = end->is_doubtful;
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
    if (recorder->chosen && !recorder->chosen[step->function])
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
    if (calls->open == 0)
        amount_add(step->is_fragment ? &state->row.parts_ns : &state->row.total_ns,
                   step->duration_ns);
    rank_call(recorder, recorder->chosen ? &recorder->chosen_ranking : &state->ranking, step,
              calls->open > 0);
    state->row.parts += step->is_fragment;
    if (step->is_fragment)
        return;
    calls->timed++;
    add_call(&state->row, step);
    add_to_bin(recorder, step);
}

static void store_ranking(struct duration_recorder *recorder, struct ranking *ranking)
{
    const struct duration_request *request = &recorder->request;

    drop_the_faster(ranking, request->slow_calls);
    array_each(call, &ranking->calls) {
        size_t number = call - ranking->calls.items + 1;

        call->row.process = recorder->recording->process;
        call->place.row = array_append(&recorder->profile->slow_calls, call->row);
        call->place.wants_parts =
            is_marked(request->functions_with_parts, call->row.function) &&
            (number <= request->calls_with_parts || number == request->picked_call);
        array_append(&recorder->stored.calls, call->place);
    }
    array_free(&ranking->calls);
    ranking->is_full = false;
}

// Gives all that is gathered to the process of the latest thread.
static void store_rows(struct duration_recorder *recorder)
{
    struct profile *profile = recorder->profile;

    array_each(function, &recorder->in_process) {
        struct function_state *state = &recorder->functions[*function];

        state->row.process = recorder->recording->process;
        array_append(&profile->durations, state->row);
        store_ranking(recorder, &state->ranking);
        state->has_row = false;
    }
    store_ranking(recorder, &recorder->chosen_ranking);
    for (size_t count = recorder->bins.count; count > 0; count--)
        profile->duration_bins.items[profile->duration_bins.count - count].process =
            recorder->recording->process;
    map_free(&recorder->bins);
    recorder->in_process.count = 0;
}

void durations_begin_thread(struct duration_recorder *recorder, struct recording *recording,
                            const struct track *track)
{
    if (recorder->request.keeps_processes_apart && recording != recorder->recording)
        store_rows(recorder);
    recorder->recording = recording;
    recorder->thread = track->thread;
    for (uint32_t id = 1; id <= track->record_count; id++) {
        const struct track_record *record = &track->records[id];

        if (!walk_shows_record(recorder->timeline, record))
            continue;

        uint32_t function = recorder->timeline->whole.paths.items[record->path].function;

        if (recorder->chosen && !recorder->chosen[function])
            continue;

        struct function_state *state = state_of(recorder, function);

        amount_add(&state->in_thread.recorded, record->calls);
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
        timeline, profile, request, timeline_choose(timeline, request.functions),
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
    free(recorder->chosen);
    free(recorder);
}
