#include "analyzer/timeline/durations.h"

enum { MOST_FUNCTIONS_NAMED = 5 };

// What one thread has shown of a function so far.
struct sighting {
    uint32_t thread; // plus 1
    int64_t recorded, entered, timed;
    int64_t open; // calls of it that enclose the present step
    bool is_cut;  // its records say that tail calls cut some calls short
};

struct builder {
    struct durations *durations;
    const struct timeline *timeline;
    struct spread *spreads; // this and the next are by function
    struct sighting *sightings;
    ARRAY(uint32_t) sighted; // in this thread
    uint32_t thread;
    struct duration_request request;
    int64_t least_slow_ns;
};

static struct sighting *sight(struct builder *builder, uint32_t function)
{
    struct sighting *sighting = &builder->sightings[function];

    if (sighting->thread != builder->thread + 1) {
        *sighting = (struct sighting){.thread = builder->thread + 1};
        array_append(&builder->sighted, function);
    }
    return sighting;
}

static int compare_slowest_first(const void *left_item, const void *right_item)
{
    const struct timed_call *left = left_item, *right = right_item;

    return COMPARE(right->end.duration_ns, left->end.duration_ns)
               ?: COMPARE(left->end.entered_ns, right->end.entered_ns)
               ?: COMPARE(left->thread, right->thread)
               ?: COMPARE(left->end.depth, right->end.depth);
}

static void drop_the_faster(struct builder *builder)
{
    array_sort(&builder->durations->slowest, compare_slowest_first);
    if (builder->durations->slowest.count > builder->request.slowest_wanted) {
        builder->durations->slowest.count = builder->request.slowest_wanted;
        builder->least_slow_ns = array_last(&builder->durations->slowest).end.duration_ns;
    }
}

static void rank_call(struct builder *builder, const struct step *step)
{
    struct spread *spread = &builder->spreads[step->function];
    size_t wanted = builder->request.slowest_wanted;

    if (!spread->has_longest || step->duration_ns > spread->figures.max_ns) {
        spread->longest = (struct timed_call){*step, builder->thread};
        spread->figures.max_ns = step->duration_ns;
    }
    spread->has_longest = true;
    builder->durations->calls++;
    if (wanted > 0 && step->duration_ns >= builder->least_slow_ns &&
        array_append(&builder->durations->slowest, (struct timed_call){*step, builder->thread}) >=
            2 * wanted)
        drop_the_faster(builder);
}

static void note_cut(struct spread *spread, int64_t duration_ns)
{
    if (!spread->has_cut_calls || duration_ns < spread->least_cut_ns)
        spread->least_cut_ns = duration_ns;
    spread->has_cut_calls = true;
}

static void add_duration(struct builder *builder, const struct step *step)
{
    struct spread *spread = &builder->spreads[step->function];
    struct figures *figures = &spread->figures;

    histogram_add(&spread->histogram, step->duration_ns, step->is_doubtful);
    if (figures->calls == 0 || step->duration_ns < spread->shortest.greatest)
        spread->shortest =
            (struct bin){.greatest = step->duration_ns, .is_doubtful = step->is_doubtful};
    if (step->is_cut)
        note_cut(spread, step->duration_ns);
    figures->calls++;
    amount_add(&figures->mean_ns, step->duration_ns); // their sum, until all are in
    builder->durations->open_calls += step->how == CALL_UNFINISHED;
}

static void take_step(void *context, const struct step *step)
{
    struct builder *builder = context;

    if (step->kind != STEP_BEGIN && step->kind != STEP_END)
        return;

    struct sighting *sighting = sight(builder, step->function);

    if (step->kind == STEP_BEGIN) {
        sighting->entered += step->opening == TRACE_OPENING_ENTERED;
        sighting->open++;
        return;
    }
    sighting->open--;
    sighting->entered -= step->how == CALL_LOST && step->opening == TRACE_OPENING_ENTERED;
    if (step->how == CALL_SUSPENDED || step->how == CALL_LOST ||
        (step->is_fragment && !(step->began_in_pause && builder->request.ranks_parts)))
        return;
    if (sighting->open == 0)
        amount_add(&builder->spreads[step->function].figures.total, step->duration_ns);
    rank_call(builder, step);
    if (step->is_fragment)
        return;
    sighting->timed++;
    add_duration(builder, step);
}

static void count_recorded(struct builder *builder, const struct recording *recording,
                           const struct track *track, const bool *chosen)
{
    for (uint32_t id = 1; id <= track->record_count; id++) {
        const struct track_record *record = &track->records[id];

        if (!walk_shows_record(builder->timeline, record))
            continue;

        uint32_t function = builder->timeline->whole.paths.items[record->path].function;

        if (chosen && !chosen[function])
            continue;
        amount_add(&sight(builder, function)->recorded, record->calls);
        sight(builder, function)->is_cut |= record->calls > 0 && track_cuts_calls(track, record, 0);
        amount_add(&builder->spreads[function].figures.self,
                   ticks_to_ns(&recording->header, record->self));
    }
}

// If a minimum duration is all that kept calls out, their rank is known though their length is not.
// But a call that was cut short may have been long.
static void count_missing(struct builder *builder, const struct recording *recording,
                          const struct strand *strand)
{
    const struct trace_header *header = &recording->header;
    bool are_short = header->timeline_min_ns && !header->timeline_depth && !strand->survey.has_gaps;

    array_each(function, &builder->sighted) {
        const struct sighting *sighting = &builder->sightings[*function];
        struct spread *spread = &builder->spreads[*function];
        int64_t missing = sighting->recorded - amount_max(sighting->entered, sighting->timed);

        if (missing <= 0)
            continue;
        if (sighting->is_cut)
            note_cut(spread, INT64_MAX);
        if (!are_short || sighting->is_cut) {
            amount_add(&spread->unknown_calls, missing);
            continue;
        }
        amount_add(&spread->short_calls, missing);
        spread->short_ns =
            amount_max(spread->short_ns, amount_of_unsigned(header->timeline_min_ns));
    }
    builder->sighted.count = 0;
}

static void collect_spreads(struct builder *builder)
{
    struct durations *durations = builder->durations;

    for (size_t function = 0; function < builder->timeline->whole.functions.count; function++) {
        struct spread *spread = &builder->spreads[function];

        if (spread->has_cut_calls)
            array_append(&durations->cut_functions, function);
        if (!spread->has_longest) {
            durations->absent_functions += spread->short_calls || spread->unknown_calls;
            continue;
        }
        spread->figures.name = builder->timeline->whole.functions.items[function].name;
        spread->figures.index = function;
        spread->figures.mean_ns /= amount_max(spread->figures.calls, 1);
        histogram_sort(&spread->histogram);
        array_append(&durations->spreads, *spread);
    }
}

void durations_build(struct durations *durations, struct report *report,
                     struct duration_request request)
{
    const struct timeline *timeline = report->options->study_state;
    bool *chosen = chosen_on_timeline(report);
    struct builder builder = {
        .durations = durations,
        .timeline = timeline,
        .spreads = memory_allocate(timeline->whole.functions.count, sizeof *builder.spreads),
        .sightings = memory_allocate(timeline->whole.functions.count, sizeof *builder.sightings),
        .request = request,
    };

    *durations = (struct durations){0};
    array_each(recording, &timeline->recordings) {
        array_each(strand, &recording->strands) {
            if (!timeline_keeps_thread(timeline, &strand->track))
                continue;
            builder.thread = strand->track.thread;
            count_recorded(&builder, recording, &strand->track, chosen);
            walk_track(&(struct walk){timeline, recording, &strand->track, take_step, &builder,
                                      .functions = chosen, .out = report->out});
            count_missing(&builder, recording, strand);
        }
    }
    collect_spreads(&builder);
    drop_the_faster(&builder);
    figures_sort(durations->spreads.items, durations->spreads.count, sizeof(struct spread),
                 report->options->sort, request.usual_sort);
    array_free(&builder.sighted);
    free(builder.sightings);
    free(builder.spreads);
    free(chosen);
}

void durations_free(struct durations *durations)
{
    array_each(spread, &durations->spreads)
        histogram_free(&spread->histogram);
    array_free(&durations->spreads);
    array_free(&durations->slowest);
    array_free(&durations->cut_functions);
}

bool spread_is_partial(const struct spread *spread)
{
    return spread->unknown_calls > 0;
}

struct readable report_percentile(struct report *report, const struct spread *spread, int percent)
{
    int64_t count = amount_sum(spread->figures.calls, spread->short_calls);
    int64_t rank = count / 100 * percent + (count % 100 * percent + 99) / 100;
    const struct bin *bin = percent == 0 ? &spread->shortest : NULL;

    if (rank > spread->short_calls)
        bin = histogram_at(&spread->histogram, rank - spread->short_calls);
    if (!bin || bin->greatest < spread->short_ns || (percent == 0 && spread->short_calls > 0))
        return with_sign('<', readable_duration(spread->short_ns));
    return report_call_duration(report, bin->greatest,
                                spread->has_cut_calls && spread->least_cut_ns <= bin->greatest,
                                bin->is_doubtful);
}

void report_note_cut_functions(struct report *report, const struct durations *durations)
{
    const struct timeline *timeline = report->options->study_state;
    size_t count = durations->cut_functions.count;
    struct writer names = {0};

    for (size_t index = 0; index < count && index < MOST_FUNCTIONS_NAMED; index++) {
        uint32_t function = durations->cut_functions.items[index];

        write_string(&names, index == 0 ? "" : index + 1 == count ? " and " : ", ");
        write_string(&names, report_name(report, &timeline->whole.functions.items[function]));
    }
    if (count > MOST_FUNCTIONS_NAMED)
        write_format(&names, " and %s more", readable_count(count - MOST_FUNCTIONS_NAMED).text);
    if (count > 0)
        report_note(report,
                    "Calls of %s are timed only up to a tail call, so they may be slower than any "
                    "shown here.",
                    writer_text(&names));
    report->used_marks[MARK_JUMPS] |= count > 0;
    writer_finish(&names);
}

const struct study durations_study = {TIMELINE_STUDY, .filter = timeline_filter};
