#include "analyzer/timeline/walk.h"

struct frame {
    int64_t began_ns;
    struct waited waited; // the walker's, when it began
    uint32_t record;
    enum trace_opening opening : 8;
    struct path_verdict verdict;
    bool is_shown;
    bool is_in_call; // that the excerpt is of
};

struct walker {
    const struct walk *walk;
    struct path_verdict outside; // with no call open
    double ns_per_tick, call_doubt_ns;
    ARRAY(struct frame) frames;
    uint32_t depth;
    struct waited waited; // so far
    struct call_values values;
    struct step begin, end; // used again, since zeroing a step costs more than decoding a call
};

static bool is_kept(struct path_verdict verdict)
{
    return verdict.is_focused && !verdict.is_ignored;
}

static uint32_t function_of(const struct timeline *timeline, const struct track_record *record)
{
    return timeline->whole.paths.items[record->path].function;
}

bool walk_shows_record(const struct timeline *timeline, const struct track_record *record)
{
    return record->path != NONE && is_kept(timeline->verdicts[record->path]) &&
           !(record->flags & RECORD_RELAYED) &&
           !timeline_hides(timeline, function_of(timeline, record));
}

static struct path_verdict present_verdict(const struct walker *walker)
{
    return walker->frames.count ? array_last(&walker->frames).verdict : walker->outside;
}

static bool is_in_excerpted_call(const struct walker *walker)
{
    return !walker->walk->timeline->excerpt.is_of_call ||
           (walker->frames.count > 0 && array_last(&walker->frames).is_in_call);
}

static bool begins_excerpted_call(const struct walk *walk, uint32_t function,
                                  const struct call_beginning *beginning)
{
    const struct timeline_excerpt *excerpt = &walk->timeline->excerpt;

    return function == excerpt->function && beginning->start == excerpt->start &&
           map_find(&excerpt->slices, walk->track->thread, beginning->ticks) != NONE;
}

static int64_t in_ns(const struct walker *walker, int64_t ticks)
{
    return ticks <= 0 ? 0 : amount_round((double)ticks * walker->ns_per_tick);
}

static bool has_room(const struct walker *walker)
{
    return walker->walk->depth == 0 || walker->depth < walker->walk->depth;
}

static void describe_call(const struct walker *walker, const struct frame *frame, struct step *step)
{
    const struct track_record *record = &walker->walk->track->records[frame->record];

    step->depth = walker->depth;
    step->function = function_of(walker->walk->timeline, record);
    step->path = record->path;
    step->opening = frame->opening;
}

// The record's path knows callers that a ring has lost, and the stack those of a shortened path.
static void on_begin(void *context, const struct call_beginning *beginning)
{
    struct walker *walker = context;
    const struct walk *walk = walker->walk;
    const struct track_record *record = &walk->track->records[beginning->record];
    struct frame frame = {.waited = walker->waited,
                          .record = beginning->record,
                          .opening = beginning->opening,
                          .verdict = present_verdict(walker),
                          .is_in_call = is_in_excerpted_call(walker)};

    if (record->path != NONE) {
        uint32_t function = function_of(walk->timeline, record);

        frame.verdict.is_focused |= walk->timeline->verdicts[record->path].is_focused;
        frame.verdict.is_ignored |= walk->timeline->verdicts[record->path].is_ignored;
        frame.is_in_call = frame.is_in_call || begins_excerpted_call(walk, function, beginning);
        frame.is_shown = frame.is_in_call && is_kept(frame.verdict) && has_room(walker) &&
                         !(record->flags & RECORD_RELAYED) &&
                         !timeline_hides(walk->timeline, function) &&
                         (!walk->functions || walk->functions[function]);
    }
    if (frame.is_shown) {
        frame.began_ns = walker->begin.at_ns = axis_ns(&walk->recording->axis, beginning->ticks);
        describe_call(walker, &frame, &walker->begin);
        walk->take(walk->context, &walker->begin);
        walker->depth++;
    }
    array_append(&walker->frames, frame);
}

// NULL for a call that has none.
static const struct call_values *name_values(struct walker *walker, const struct frame *frame,
                                             const struct noted_values *noted)
{
    const struct walk *walk = walker->walk;
    const struct recorded_watch *watch =
        noted ? watch_numbered(&walk->recording->watches, noted->watch) : NULL;

    if (!watch || !watch->signature ||
        watch->function != function_of(walk->timeline, &walk->track->records[frame->record]))
        return NULL;
    walker->values = (struct call_values){watch->signature, noted->arguments, noted->result,
                                          noted->arguments_size, noted->result_size};
    return &walker->values;
}

static void on_arguments(void *context, const struct noted_values *noted)
{
    struct walker *walker = context;
    const struct frame *frame = &array_last(&walker->frames);
    const struct call_values *values = frame->is_shown ? name_values(walker, frame, noted) : NULL;

    if (values)
        walker->walk->take(
            walker->walk->context,
            &(struct step){STEP_ARGUMENTS, walker->depth, frame->began_ns, .values = values});
}

static void on_end(void *context, const struct call_ending *ending)
{
    struct walker *walker = context;
    const struct frame *frame = &walker->frames.items[--walker->frames.count];

    if (!frame->is_shown)
        return;

    double duration_ns = (double)amount_max(ending->duration, 0) * walker->ns_per_tick;
    struct step *step = &walker->end;

    step->at_ns = axis_ns(&walker->walk->recording->axis, ending->ticks);
    step->is_doubtful = duration_ns < 2 * walker->call_doubt_ns * (double)(ending->inner_calls + 1);
    step->is_cut = ending->is_cut;
    step->is_fragment = ending->entry.is_fragment;
    step->began_in_pause = walker->walk->track->records[frame->record].flags & TRACE_RECORD_PAUSED;
    step->entered_earlier = ending->entry.is_earlier;
    step->how = ending->how;
    step->began_ns = frame->began_ns;
    step->entered_ns = axis_ns(&walker->walk->recording->axis, ending->entry.ticks);
    step->duration_ns = amount_round(duration_ns);
    step->blocked_ns = in_ns(walker, walker->waited.blocked - frame->waited.blocked);
    step->preempted_ns = in_ns(walker, walker->waited.preempted - frame->waited.preempted);
    step->knows_waits = frame->opening == TRACE_OPENING_ENTERED &&
                        notes_all_waits(walker->walk->recording, walker->walk->track, ending->how);
    step->start = ending->start;
    step->entered_ticks = ending->entry.ticks;
    step->ticks = ending->ticks;
    step->values = name_values(walker, frame, ending->values);
    walker->depth--;
    describe_call(walker, frame, step);
    walker->walk->take(walker->walk->context, step);
}

// False for a note of a kind, or with a name, that is not known.
static bool identify_note(const struct recording *recording, const struct trace_note_event *note,
                          struct step *step)
{
    static const enum step_kind kinds[] = {[TRACE_NOTE_CPU_NS] = STEP_CPU_NS,
                                           [TRACE_NOTE_RESIDENT_BYTES] = STEP_RESIDENT_BYTES,
                                           [TRACE_NOTE_PAGE_FAULTS] = STEP_PAGE_FAULTS,
                                           [TRACE_NOTE_BLOCKED] = STEP_BLOCKED,
                                           [TRACE_NOTE_PREEMPTED] = STEP_PREEMPTED};

    if (note->note >= COUNT_OF(kinds))
        return false;
    step->kind = kinds[note->note];
    if (note->note != TRACE_NOTE_NAMED)
        return true;

    uint32_t name = map_find(&recording->name_index, note->name, 0);

    if (name == NONE)
        return false;
    step->kind = recording->names.items[name].is_counter ? STEP_COUNTER : STEP_MARK;
    step->name = recording->names.items[name].text;
    return true;
}

static void on_note(void *context, const struct trace_note_event *note)
{
    struct walker *walker = context;
    const struct walk *walk = walker->walk;
    struct step step = {.depth = walker->depth,
                        .at_ns = axis_ns(&walk->recording->axis, note->ticks),
                        .value = note->value};
    bool is_wait = waited_take_note(&walker->waited, note);

    if (!identify_note(walk->recording, note, &step))
        return;
    if (is_wait)
        step.duration_ns = in_ns(walker, note->value);
    if ((is_kept(present_verdict(walker)) && is_in_excerpted_call(walker)) ||
        (walk->shows_all_counters && step.kind != STEP_MARK && !is_wait))
        walk->take(walk->context, &step);
}

static void on_gap(void *context, uint64_t ticks)
{
    struct walker *walker = context;
    const struct walk *walk = walker->walk;

    if (!walker->outside.is_ignored)
        walk->take(walk->context, &(struct step){.kind = STEP_GAP,
                                                 .depth = walker->depth,
                                                 .at_ns = axis_ns(&walk->recording->axis, ticks)});
}

struct faults walk_track(const struct walk *walk)
{
    static const struct listener listener = {on_begin, on_end, on_note, on_gap, on_arguments};
    const struct timeline *timeline = walk->timeline;
    const struct track *track = walk->track;
    struct recording *recording = walk->recording;
    const struct timeline_excerpt *excerpt = &timeline->excerpt;
    struct walker walker = {
        .walk = walk,
        .outside = {!timeline->filter.focused, !timeline_keeps_thread(timeline, track)},
        .ns_per_tick = (double)recording->header.femtoseconds_per_tick / 1e6,
        .call_doubt_ns = timeline->whole.threads.items[track->thread].call_doubt_ns,
        .begin.kind = STEP_BEGIN,
        .end.kind = STEP_END,
    };
    struct pass pass = {recording, track, &listener, &walker, walk->out};
    struct faults faults =
        pass_over(&pass, excerpt->is_set ? chunks_between(recording, track, excerpt->since_ns,
                                                          excerpt->until_ns)
                                         : (struct chunk_range){0, track->chunk_count});

    array_free(&walker.frames);
    return faults;
}
