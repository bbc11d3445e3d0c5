#include "analyzer/timeline/durations.h"

// What one thread has shown of a function so far.
struct sighting {
    uint32_t thread; // plus 1
    int64_t recorded, entered, timed;
    int64_t open; // calls of it that enclose the present step
};

struct builder {
    struct durations *durations;
    const struct timeline *timeline;
    struct spread *spreads; // this and the next are by function
    struct sighting *sightings;
    ARRAY(uint32_t) sighted; // in this thread
    uint32_t thread;
    size_t slowest_wanted;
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
               ?: COMPARE(left->end.began_ns, right->end.began_ns)
               ?: COMPARE(left->thread, right->thread)
               ?: COMPARE(left->end.depth, right->end.depth);
}

static void drop_the_faster(struct builder *builder)
{
    array_sort(&builder->durations->slowest, compare_slowest_first);
    if (builder->durations->slowest.count > builder->slowest_wanted) {
        builder->durations->slowest.count = builder->slowest_wanted;
        builder->least_slow_ns = array_last(&builder->durations->slowest).end.duration_ns;
    }
}

static void add_duration(struct builder *builder, const struct step *step)
{
    struct spread *spread = &builder->spreads[step->function];
    struct figures *figures = &spread->figures;

    histogram_add(&spread->histogram, step->duration_ns, step->is_doubtful);
    if (figures->calls == 0 || step->duration_ns < spread->shortest.greatest)
        spread->shortest =
            (struct bin){.greatest = step->duration_ns, .is_doubtful = step->is_doubtful};
    if (figures->calls == 0 || step->duration_ns > figures->max_ns) {
        spread->longest = (struct timed_call){*step, builder->thread};
        figures->max_ns = step->duration_ns;
    }
    figures->calls++;
    amount_add(&figures->mean_ns, step->duration_ns); // their sum, until all are in
    builder->durations->open_calls += step->how == CALL_UNFINISHED;
    if (builder->slowest_wanted > 0 && step->duration_ns >= builder->least_slow_ns &&
        array_append(&builder->durations->slowest, (struct timed_call){*step, builder->thread}) >=
            2 * builder->slowest_wanted)
        drop_the_faster(builder);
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
    if (step->how == CALL_SUSPENDED || step->how == CALL_LOST || step->is_fragment)
        return;
    sighting->timed++;
    if (sighting->open == 0)
        amount_add(&builder->spreads[step->function].figures.total, step->duration_ns);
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
        amount_add(&builder->spreads[function].figures.self,
                   ticks_to_ns(&recording->header, record->self));
    }
}

// If a minimum duration is all that kept calls out, their rank is known though their length is not.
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
        amount_add(are_short ? &spread->short_calls : &spread->unknown_calls, missing);
        if (are_short)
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

        if (spread->figures.calls == 0) {
            durations->absent_functions += spread->short_calls || spread->unknown_calls;
            continue;
        }
        spread->figures.name = builder->timeline->whole.functions.items[function].name;
        spread->figures.index = function;
        spread->figures.mean_ns /= spread->figures.calls;
        histogram_sort(&spread->histogram);
        durations->calls += spread->figures.calls;
        array_append(&durations->spreads, *spread);
    }
}

void durations_build(struct durations *durations, struct report *report, enum sort_key usual_sort,
                     size_t slowest_wanted)
{
    const struct timeline *timeline = report->options->study_state;
    bool *chosen = chosen_on_timeline(report);
    struct builder builder = {
        .durations = durations,
        .timeline = timeline,
        .spreads = memory_allocate(timeline->whole.functions.count, sizeof *builder.spreads),
        .sightings = memory_allocate(timeline->whole.functions.count, sizeof *builder.sightings),
        .slowest_wanted = slowest_wanted,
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
                 report->options->sort, usual_sort);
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
    return report_call_duration(report, bin->greatest, bin->is_doubtful);
}

const struct study durations_study = {TIMELINE_STUDY, .filter = timeline_filter};
