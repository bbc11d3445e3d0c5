#include "analyzer/timeline/strands.h"

struct frame {
    uint32_t piece;     // of the search's, or NONE outside every strand
    uint32_t strand;    // that this is the call of, or NONE
    size_t outer_first; // with a strand: the search's `first` before it
};

// An event is charged once, however many strands are open around it: the search's pieces are a
// stack, and a strand takes all that were added since it began.
struct search {
    struct strand_finder *finder;
    const struct track *track;
    ARRAY(struct frame) frames;
    ARRAY(struct piece) pieces; // `next` holds the record
    size_t first;               // of those of the innermost open strand
    uint32_t *latest_pieces;    // by record; may be out of date
    struct map suspended;       // strands, by target and clock
    int64_t clock;              // at the last beginning or end
};

uint32_t finder_target(struct strand_finder *finder, uint32_t function, int64_t start)
{
    if (!finder->is_sought)
        finder->is_sought = memory_allocate(finder->timeline->whole.functions.count, sizeof(bool));
    finder->is_sought[function] = true;
    return map_find_or_append(&finder->target_index, function, start, &finder->targets,
                              (struct target){.start = start});
}

// NULL outside every strand.
static struct piece *top_piece(const struct search *search)
{
    uint32_t piece = search->frames.count ? array_last(&search->frames).piece : NONE;

    return piece == NONE ? NULL : &search->pieces.items[piece];
}

static void advance(struct search *search, int64_t clock)
{
    struct piece *piece = top_piece(search);

    if (piece)
        amount_add(&piece->self, amount_difference(clock, search->clock));
    search->clock = clock;
}

static uint32_t piece_of(struct search *search, uint32_t record)
{
    uint32_t *latest = &search->latest_pieces[record];

    if (*latest < search->first || *latest >= search->pieces.count ||
        search->pieces.items[*latest].next != record)
        *latest = array_append(&search->pieces,
                               (struct piece){search->track->records[record].path, .next = record});
    return *latest;
}

static uint32_t target_of(const struct search *search, const struct call_beginning *beginning)
{
    const struct strand_finder *finder = search->finder;
    const struct track_record *record = &search->track->records[beginning->record];

    if (record->path == NONE || record->flags & RECORD_RELAYED)
        return NONE;

    uint32_t function = finder->timeline->whole.paths.items[record->path].function;

    return finder->is_sought[function] ? map_find(&finder->target_index, function, beginning->start)
                                       : NONE;
}

// Continues the strand that was suspended at this clock, or else adds one.
static uint32_t open_strand(struct search *search, uint32_t target,
                            const struct call_beginning *beginning)
{
    struct strand_finder *finder = search->finder;
    uint32_t index = NONE;

    if (beginning->opening != TRACE_OPENING_ENTERED) {
        uint32_t *slot = map_slot(&search->suspended, target, beginning->clock);

        index = *slot;
        *slot = NONE;
    }
    if (index == NONE)
        index = array_append(&finder->strands,
                             (struct strand){target, search->track, beginning->opening,
                                             .from_clock = beginning->clock,
                                             .first_ticks = beginning->ticks, .first_piece = NONE,
                                             .first_slice = NONE});

    struct strand *strand = &finder->strands.items[index];

    if (finder->targets.items[target].wants_slices)
        strand->first_slice =
            array_append(&finder->slices, (struct slice){beginning->ticks, strand->first_slice});
    return index;
}

static void on_begin(void *context, const struct call_beginning *beginning)
{
    struct search *search = context;
    uint32_t target = target_of(search, beginning);
    struct frame frame = {NONE, NONE, search->first};

    advance(search, beginning->clock);
    if (target != NONE) {
        frame.strand = open_strand(search, target, beginning);
        search->first = search->pieces.count;
    }
    if (target != NONE || top_piece(search)) {
        frame.piece = piece_of(search, beginning->record);
        search->pieces.items[frame.piece].calls +=
            beginning->opening == TRACE_OPENING_ENTERED &&
            !(search->track->records[beginning->record].flags & RECORD_RELAYED);
    }
    array_append(&search->frames, frame);
}

static void add_waited(struct waited *sum, struct waited more)
{
    amount_add(&sum->blocked, more.blocked);
    amount_add(&sum->preempted, more.preempted);
}

static void give_piece(struct strand_finder *finder, uint32_t index, const struct piece *piece)
{
    struct strand *strand = &finder->strands.items[index];

    add_waited(&strand->waited, piece->waited);
    if (!finder->targets.items[strand->target].wants_parts)
        return;

    uint32_t *slot = map_slot(&finder->piece_index, index, piece->path);

    if (*slot == NONE) {
        *slot =
            array_append(&finder->pieces, (struct piece){piece->path, .next = strand->first_piece});
        strand->first_piece = *slot;
    }

    struct piece *sum = &finder->pieces.items[*slot];

    sum->calls += piece->calls;
    amount_add(&sum->self, piece->self);
    add_waited(&sum->waited, piece->waited);
}

static void on_end(void *context, const struct call_ending *ending)
{
    struct search *search = context;

    advance(search, amount_sum(ending->start, ending->duration));

    struct frame frame = search->frames.items[--search->frames.count];

    if (frame.strand == NONE)
        return;

    struct strand *strand = &search->finder->strands.items[frame.strand];

    for (size_t index = search->first; index < search->pieces.count; index++)
        give_piece(search->finder, frame.strand, &search->pieces.items[index]);
    strand->how = ending->how;
    strand->to_clock = search->clock;
    strand->last_ticks = ending->ticks;
    if (ending->how == CALL_SUSPENDED)
        *map_slot(&search->suspended, strand->target, strand->to_clock) = frame.strand;
    search->first = frame.outer_first;
    if (!top_piece(search))
        search->pieces.count = 0;
}

static void on_note(void *context, const struct trace_note_event *note)
{
    struct piece *piece = top_piece(context);

    if (piece)
        waited_take_note(&piece->waited, note);
}

static void on_gap(void *context, uint64_t ticks)
{
    (void)context, (void)ticks;
}

void finder_search(struct strand_finder *finder, const struct track *track,
                   struct chunk_range range)
{
    static const struct listener listener = {on_begin, on_end, on_note, on_gap, NULL};
    struct search search = {
        finder, track, .latest_pieces = memory_allocate(track->record_count + 1, sizeof(uint32_t))};

    pass_over(&(struct pass){finder->recording, track, &listener, .context = &search}, range);
    array_free(&search.frames);
    array_free(&search.pieces);
    map_free(&search.suspended);
    free(search.latest_pieces);
}

void finder_forget_strands(struct strand_finder *finder)
{
    array_free(&finder->strands);
    array_free(&finder->pieces);
    array_free(&finder->slices);
    map_free(&finder->piece_index);
}

void finder_free(struct strand_finder *finder)
{
    finder_forget_strands(finder);
    array_free(&finder->targets);
    map_free(&finder->target_index);
    free(finder->is_sought);
}
