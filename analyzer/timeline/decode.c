#include "analyzer/timeline/decode.h"

#include "analyzer/base/search.h"
#include "analyzer/model/profile.h"

#include <string.h>

enum {
    MOST_OPEN_CALLS = 1 << 21, // above the runtime's own limit
    MOST_DEAD_CALLS = 256,     // as far as records are mended
    MOST_WAITING_NOTES = 1 << 16,
    MOST_NOTED_CALLS = 1 << 16, // above the runtime's limit for open watched calls
};

#define FEMTOSECONDS_PER_SECOND UINT64_C(1000000000000000)

static uint32_t top_level(const struct decoder *decoder)
{
    return decoder->calls.count ? array_last(&decoder->calls).level : decoder->unknown_levels;
}

static void tell_notes(struct decoder *decoder, uint64_t until_ticks)
{
    for (; decoder->notes_told < decoder->notes.count; decoder->notes_told++) {
        if (decoder->notes.items[decoder->notes_told].ticks > until_ticks)
            return;
        decoder->listener->note(decoder->context, &decoder->notes.items[decoder->notes_told]);
    }
    decoder->notes_told = decoder->notes.count = 0;
}

static uint64_t next_moment(struct decoder *decoder, uint64_t ticks)
{
    if (ticks > decoder->told_ticks)
        decoder->told_ticks = ticks;
    if (decoder->notes.count > 0)
        tell_notes(decoder, decoder->told_ticks);
    return decoder->told_ticks;
}

static void tell_gap(struct decoder *decoder)
{
    if (!decoder->told_gap)
        decoder->listener->gap(decoder->context, next_moment(decoder, decoder->ticks));
    decoder->has_gaps = decoder->told_gap = true;
}

// `*outer` is how many of the noted values are of calls further out.
static struct noted_values *find_values(const struct decoder *decoder, const struct open_call *call,
                                        size_t *outer)
{
    struct noted_values *all = decoder->values.items;

    *outer = count_leading(all, decoder->values.count, item->level < call->level);
    return *outer < decoder->values.count && all[*outer].level == call->level &&
                   all[*outer].start == call->start
               ? &all[*outer]
               : NULL;
}

static void tell_end(struct decoder *decoder, struct open_call *call, enum call_end how)
{
    const struct track_record *record = &decoder->track->records[call->record];
    bool is_cut = how == CALL_ENDED &&
                  (call->is_cut || track_cuts_calls(decoder->track, record, call->jumps));
    size_t outer = 0;
    const struct noted_values *values =
        decoder->values.count > 0 ? find_values(decoder, call, &outer) : NULL;

    if (call->is_told)
        decoder->listener->end(
            decoder->context,
            &(struct call_ending){.how = how,
                                  .ticks = next_moment(decoder, decoder->ticks),
                                  .start = call->start,
                                  .duration = (int64_t)(decoder->clock - call->start),
                                  .is_cut = is_cut,
                                  .entry = call->entry,
                                  .values = values,
                                  .inner_calls = decoder->entries - call->entries_before});
    call->is_told = false;
    if (how != CALL_SUSPENDED)
        decoder->values.count = outer;
}

static void close_from(struct decoder *decoder, uint32_t level, enum call_end how)
{
    while (decoder->calls.count > 0 && array_last(&decoder->calls).level >= level)
        tell_end(decoder, &decoder->calls.items[--decoder->calls.count], how);
    if (decoder->unknown_levels >= level)
        decoder->unknown_levels = level - 1;
}

// The runtime keeps them on its stack, so later events still count them.
static void end_dead_calls(struct decoder *decoder, uint32_t true_caller)
{
    size_t count = decoder->calls.count;

    for (size_t step = 1; step <= count && step <= MOST_DEAD_CALLS; step++) {
        struct open_call *call = &decoder->calls.items[count - step];
        const struct track_record *record = &decoder->track->records[call->record];

        if (record->context == true_caller || !(record->flags & TRACE_RECORD_INLINED))
            break;
        tell_end(decoder, call, CALL_ENDED);
    }
}

static bool is_call(const struct decoder *decoder, uint32_t id)
{
    return id <= decoder->track->record_count && decoder->track->records[id].is_call;
}

// A hook writes a call's event and then counts the call. The process may have ended in between.
static bool is_uncounted(const struct decoder *decoder, uint32_t id)
{
    return decoder->is_at_last_event && !decoder->may_be_torn && id != 0 &&
           decoder->entries_of[id] >= decoder->track->records[id].calls;
}

// The time from a resume to the next hook lies between the calls' being held and their being
// continued. It is theirs, so they go on from where they were held.
static int64_t clock_at_beginning(const struct decoder *decoder, const struct open_call *call,
                                  enum trace_opening opening)
{
    bool was_held = call->entry.ticks != 0 ||
                    (decoder->held.count > 0 && (uint64_t)call->start == decoder->suspended_clock);
    // Likewise from a fork or a first resume, where the calls are said to start.
    bool is_first = decoder->number == 1 && !decoder->has_history && !decoder->has_suspended &&
                    decoder->track->records[call->record].flags & TRACE_RECORD_PAUSED;

    if (opening == TRACE_OPENING_ENTERED || is_first)
        return call->start;
    return (int64_t)(opening == TRACE_OPENING_CONTINUED && was_held ? decoder->suspended_clock
                                                                    : decoder->clock);
}

// This and the other functions that return a truth value give false if an event makes no sense.
static bool push(struct decoder *decoder, struct open_call call, enum trace_opening opening,
                 uint64_t ticks)
{
    const struct track_record *record = &decoder->track->records[call.record];

    if (decoder->calls.count == MOST_OPEN_CALLS)
        return false;
    if (opening == TRACE_OPENING_ENTERED && is_uncounted(decoder, call.record))
        return true;
    if (record->caller != record->parent)
        end_dead_calls(decoder, record->caller);
    if (record->flags & TRACE_RECORD_TAIL && decoder->calls.count > 0)
        call.jumps = array_last(&decoder->calls).jumps + 1;
    call.entry.is_fragment |= (record->flags & TRACE_RECORD_PAUSED) != 0;
    call.is_told = call.record != 0;
    if (call.is_told) {
        decoder->entries += opening == TRACE_OPENING_ENTERED;
        decoder->entries_of[call.record] += opening == TRACE_OPENING_ENTERED;
        decoder->has_history |= opening != TRACE_OPENING_CONTINUED;
        decoder->told_gap = false;
        decoder->listener->begin(
            decoder->context,
            &(struct call_beginning){call.record, opening, next_moment(decoder, ticks), call.start,
                                     clock_at_beginning(decoder, &call, opening)});
    } else {
        tell_gap(decoder);
    }
    if (call.entry.ticks == 0) {
        call.entry.ticks = decoder->told_ticks;
        call.entry.is_earlier = opening != TRACE_OPENING_ENTERED;
        call.entries_before = decoder->entries;
    }
    array_append(&decoder->calls, call);
    return true;
}

// A hook may write its event just before it says that the thread has lived so long.
static bool is_in_life(const struct decoder *decoder, uint64_t ticks)
{
    uint64_t end = decoder->track->end_ticks;

    return ticks <= end || decoder->may_be_torn || decoder->track->may_outlive_end ||
           ticks - end <= FEMTOSECONDS_PER_SECOND / decoder->header->femtoseconds_per_tick;
}

static bool set_ticks(struct decoder *decoder, uint64_t ticks)
{
    if (!is_in_life(decoder, ticks))
        return false;
    decoder->ticks = ticks;
    return true;
}

// Deltas leave some overhead out, so they may lag behind a note that the clock timed.
static bool advance(struct decoder *decoder, uint32_t delta, int64_t cost)
{
    uint64_t ticks = decoder->ticks + delta;

    if (!decoder->is_timed ||
        !set_ticks(decoder, ticks > decoder->noted_ticks ? ticks : decoder->noted_ticks))
        return false;
    decoder->clock += delta - cost;
    return true;
}

static bool enter(struct decoder *decoder, uint32_t id, uint32_t delta)
{
    return advance(decoder, delta, decoder->entry_cost) &&
           push(decoder,
                (struct open_call){.start = (int64_t)decoder->clock,
                                   .level = top_level(decoder) + 1,
                                   .record = id},
                TRACE_OPENING_ENTERED, decoder->ticks);
}

static bool enter_child(struct decoder *decoder, uint32_t place, uint32_t delta)
{
    uint32_t top = decoder->calls.count ? array_last(&decoder->calls).record : 0;

    if (top == 0 && top_level(decoder) > 0)
        return enter(decoder, 0, delta);

    uint32_t id = track_child(decoder->track, decoder->track->records[top].context, place);

    return is_call(decoder, id) && enter(decoder, id, delta);
}

static bool leave(struct decoder *decoder, uint32_t delta)
{
    if (top_level(decoder) == 0 || !advance(decoder, delta, decoder->exit_cost))
        return false;
    close_from(decoder, top_level(decoder), CALL_ENDED);
    return true;
}

static const struct open_call *call_at_level(const struct open_call *calls, size_t count,
                                             uint32_t level)
{
    size_t outer = count_leading(calls, count, item->level < level);

    return outer < count && calls[outer].level == level ? &calls[outer] : NULL;
}

static bool restate(struct decoder *decoder, struct open_call call)
{
    const struct open_call *known =
        call_at_level(decoder->calls.items, decoder->calls.count, call.level);
    const struct track_record *record = &decoder->track->records[call.record];

    decoder->confirmed +=
        known && known->is_told && known->record == call.record && known->start == call.start;
    if (!decoder->takes_restated || (known && known->record == call.record))
        return true;
    close_from(decoder, call.level, CALL_LOST);
    if (decoder->calls.count == 0)
        decoder->unknown_levels = record->parent == TRACE_ID_OUTSIDE ? 0 : call.level - 1;
    return push(decoder, call, TRACE_OPENING_RESTATED, decoder->ticks);
}

static bool take_continued(struct decoder *decoder, struct open_call call)
{
    const struct open_call *held =
        call_at_level(decoder->held.items, decoder->held.count, call.level);

    if (held && held->record == call.record && held->start == call.start)
        call = *held;
    else // a call that has had no time was opened again, or was entered while the clock stood still
        call.entry.is_fragment =
            !decoder->has_history || (uint64_t)call.start == decoder->clock ||
            (decoder->has_suspended && (uint64_t)call.start == decoder->suspended_clock);
    return push(decoder, call, TRACE_OPENING_CONTINUED, decoder->ticks);
}

static bool take_open(struct decoder *decoder, const struct trace_open_event *event)
{
    struct open_call call = {.start = event->start, .level = event->level, .record = event->record};
    int64_t age = amount_max((int64_t)(decoder->clock - call.start), 0);

    if (event->opening == 0 || event->opening > TRACE_OPENING_RESTATED)
        return true;
    if (!decoder->is_timed || call.level == 0 || call.level > INT32_MAX ||
        !is_call(decoder, call.record))
        return false;
    decoder->last_opened = call;
    if (event->opening == TRACE_OPENING_RESTATED)
        return restate(decoder, call);
    close_from(decoder, call.level, CALL_ENDED);
    if (event->opening == TRACE_OPENING_ENTERED)
        return push(decoder, call, TRACE_OPENING_ENTERED, amount_between(age, decoder->ticks));
    return take_continued(decoder, call);
}

static bool take_close(struct decoder *decoder, const struct trace_close_event *event)
{
    if (event->closing == 0)
        return true;
    if (event->level == 0)
        return false;
    decoder->held.count = 0;
    if (event->closing == TRACE_CLOSING_HELD) {
        array_each(call, &decoder->calls)
            array_append(&decoder->held, *call);
    }
    if (event->closing != TRACE_CLOSING_ENDED) {
        decoder->suspended_clock = decoder->clock;
        decoder->has_suspended = true;
    }
    close_from(decoder, event->level,
               event->closing == TRACE_CLOSING_ENDED ? CALL_ENDED : CALL_SUSPENDED);
    return true;
}

static bool take_note(struct decoder *decoder, const struct trace_note_event *event)
{
    if (event->note == 0)
        return true;
    if (!is_in_life(decoder, event->ticks))
        return false;
    decoder->noted_ticks = event->ticks;
    array_append(&decoder->notes, *event);
    if (decoder->header->timeline_min_ns == 0 || decoder->notes.count == MOST_WAITING_NOTES)
        tell_notes(decoder, UINT64_MAX);
    return true;
}

static bool take_time(struct decoder *decoder, const struct trace_time_event *event)
{
    if (event->ticks == 0)
        return true;
    if (!set_ticks(decoder, event->ticks))
        return false;
    decoder->noted_ticks = 0;
    decoder->clock = event->clock;
    decoder->is_timed = true;
    if (decoder->is_broken)
        tell_gap(decoder);
    decoder->is_broken = false;
    return true;
}

// NULL if there is no room.
static struct noted_values *values_of(struct decoder *decoder, const struct open_call *call)
{
    size_t outer;
    struct noted_values *values = find_values(decoder, call, &outer);

    if (values || outer == MOST_NOTED_CALLS)
        return values;
    decoder->values.count = outer;
    array_append(&decoder->values, (struct noted_values){call->start, .level = call->level});
    return &array_last(&decoder->values);
}

static bool take_values(struct decoder *decoder, const struct trace_values_event *event,
                        const void *bytes, size_t size)
{
    struct open_call *top = decoder->calls.count > 0 ? &array_last(&decoder->calls) : NULL;
    bool is_result = event->role == TRACE_VALUES_RESULT;

    if (event->role == 0 || event->role > TRACE_VALUES_CUT)
        return true;
    decoder->ticks += event->left_out;
    if (!top || !top->is_told ||
        (event->role == TRACE_VALUES_RESTATED &&
         (top->level != decoder->last_opened.level || top->start != decoder->last_opened.start)))
        return true;
    if (event->role == TRACE_VALUES_CUT)
        return top->is_cut = true;
    if (size > (is_result ? TRACE_RESULT_ROOM : TRACE_ARGUMENTS_ROOM))
        return false;

    struct noted_values *values = values_of(decoder, top);

    if (!values)
        return true;
    values->watch = event->watch;
    *(is_result ? &values->result_size : &values->arguments_size) = size;
    memcpy(is_result ? values->result : values->arguments, bytes, size);
    if (!is_result && decoder->listener->arguments)
        decoder->listener->arguments(decoder->context, values);
    return true;
}

static bool take_long_event(struct decoder *decoder, const uint16_t *units, size_t size)
{
    union {
        struct trace_time_event time;
        struct trace_costs_event costs;
        struct trace_open_event open;
        struct trace_close_event close;
        struct trace_note_event note;
        struct trace_values_event values;
    } event;

    memcpy(&event, units, size < sizeof event ? size : sizeof event);
    switch (units[0] >> 4 & 0xf) {
    case TRACE_EVENT_TIME:
        return size >= sizeof event.time && take_time(decoder, &event.time);
    case TRACE_EVENT_COSTS:
        if (size < sizeof event.costs)
            return false;
        decoder->entry_cost = event.costs.entry;
        decoder->exit_cost = event.costs.exit;
        return true;
    case TRACE_EVENT_OPEN:
        return size >= sizeof event.open && take_open(decoder, &event.open);
    case TRACE_EVENT_CLOSE:
        return size >= sizeof event.close && take_close(decoder, &event.close);
    case TRACE_EVENT_NOTE:
        return size >= sizeof event.note && take_note(decoder, &event.note);
    case TRACE_EVENT_VALUES:
        return size >= sizeof event.values &&
               take_values(decoder, &event.values, (const char *)units + sizeof event.values,
                           size - sizeof event.values);
    default:
        return true;
    }
}

// In units, from its first.
static size_t event_length(uint16_t head)
{
    if (head & (TRACE_EVENT_EXIT | TRACE_EVENT_CHILD))
        return 1;
    if (head & TRACE_EVENT_ENTRY)
        return 2;
    return head & TRACE_EVENT_DELAY ? 1 : 1 + (head >> 8);
}

static bool take_event(struct decoder *decoder, const uint16_t *units, size_t length)
{
    uint32_t word = units[0];

    if (word & TRACE_EVENT_EXIT)
        return leave(decoder, word >> 1);
    if (word & TRACE_EVENT_CHILD)
        return enter_child(decoder, word >> 2 & 0x1f, word >> 7);
    if (word & TRACE_EVENT_ENTRY) {
        word |= (uint32_t)units[1] << 16;

        uint32_t id = word >> 3 & 0xfffff;

        return is_call(decoder, id) && enter(decoder, id, word >> 23);
    }
    if (word & TRACE_EVENT_DELAY)
        return advance(decoder, word >> 4 << TRACE_DELAY_SHIFT, 0);
    return take_long_event(decoder, units, length * sizeof *units);
}

static void break_off(struct decoder *decoder)
{
    close_from(decoder, 1, CALL_LOST);
    decoder->held.count = 0;
    decoder->is_broken = true;
    decoder->is_timed = false;
}

void decoder_begin(struct decoder *decoder)
{
    decoder->entries_of =
        memory_allocate(decoder->track->record_count + 1, sizeof *decoder->entries_of);
}

void decoder_take(struct decoder *decoder, const struct chunk *chunk, const struct units *units)
{
    bool is_last = chunk == &decoder->track->chunks[decoder->track->chunk_count - 1];
    size_t known = decoder->calls.count;
    bool has_rest = decoder->notes.count > 0 || decoder->unknown_levels > 0;

    decoder->is_restated_whole = false;
    decoder->confirmed = 0;
    if (units->used == 0)
        return;
    if (chunk->number != decoder->number + 1)
        break_off(decoder);
    // A reader that knows the stack knows it better: a signal handler may have begun this chunk
    // while the hook that it interrupted had an event half made.
    decoder->takes_restated =
        decoder->number == 0 || decoder->is_broken || decoder->unknown_levels > 0;
    decoder->number = chunk->number;
    for (size_t next = 0, length; next < units->used; next += length) {
        length = event_length(units->all.items[next]);
        decoder->is_at_last_event = is_last && next + length >= units->used;
        if (length > units->all.count - next ||
            !take_event(decoder, &units->all.items[next], length)) {
            decoder->is_damaged |= !decoder->may_be_torn;
            break_off(decoder);
            return;
        }
    }
    decoder->is_restated_whole = !has_rest && decoder->confirmed == known;
}

void decoder_skip(struct decoder *decoder)
{
    decoder->told_gap = true;
}

// What lies between the last event and the last hook is overhead, unless calls are left out. Then
// their hooks are too, whose cost only the records know.
static void run_to_the_end(struct decoder *decoder)
{
    const struct track *track = decoder->track;
    bool is_thinned = decoder->header->timeline_min_ns || decoder->header->timeline_depth;
    int64_t rest = is_thinned && !track->is_in_pause
                       ? amount_between(decoder->ticks, track->last_hook_ticks)
                       : 0;

    rest =
        amount_min(amount_sum(rest, track->tail), amount_between(decoder->ticks, track->end_ticks));
    for (size_t index = 0; is_thinned && index < decoder->calls.count; index++) {
        const struct open_call *call = &decoder->calls.items[index];
        const struct track_record *record = &track->records[call->record];
        int64_t by_records =
            amount_difference(record->open, (int64_t)(decoder->clock - call->start));

        if (record->open_is_exact && (by_records >= 0 || !call->entry.is_fragment)) {
            rest = amount_clamp(by_records, 0, rest);
            break;
        }
    }
    decoder->clock += rest;
    if (track->end_ticks > decoder->ticks)
        decoder->ticks = track->end_ticks;
}

// Under a minimum duration, the innermost open calls may not have been written yet.
static void open_unwritten_calls(struct decoder *decoder)
{
    const struct track *track = decoder->track;
    const struct track_record *records = track->records;
    uint32_t top = records[decoder->calls.count ? array_last(&decoder->calls).record : 0].context;
    uint32_t id = records[track->current].context, depth = decoder->header->timeline_depth;
    ARRAY(uint32_t) unwritten = {0};

    for (bool has_jumped = false; id != top && is_call(decoder, id); id = records[id].caller) {
        if (!has_jumped)
            array_append(&unwritten, id);
        has_jumped = records[id].flags & TRACE_RECORD_TAIL && !track->nests_tail_calls;
    }
    while (id == top && unwritten.count > 0 && (depth == 0 || top_level(decoder) < depth)) {
        uint32_t record = unwritten.items[--unwritten.count];
        // A pause may have come after the last hook, but none came between its entry and that.
        int64_t age = amount_max(amount_difference(records[record].open, track->tail), 0);

        push(decoder,
             (struct open_call){.start = (int64_t)(decoder->clock - records[record].open),
                                .level = top_level(decoder) + 1,
                                .record = record},
             TRACE_OPENING_ENTERED, amount_between(age, track->last_hook_ticks));
    }
    array_free(&unwritten);
}

int64_t decoder_surplus(const struct decoder *decoder)
{
    int64_t surplus = 0;

    for (uint32_t id = 1; id <= decoder->track->record_count && !decoder->may_be_torn; id++)
        surplus += amount_max(decoder->entries_of[id] - decoder->track->records[id].calls, 0);
    return surplus;
}

void decoder_finish(struct decoder *decoder, bool is_cut)
{
    const struct track *track = decoder->track;
    // Once a thread has ended, a ring may take all its chunks, or all but those of a slow call. A
    // thread closes its calls as it ends, so one that is open shows that the last chunk is gone.
    bool is_gone = decoder->header->timeline_ring_mb != 0 &&
                   (decoder->number == 0 || decoder->calls.count > 0);

    decoder->is_at_last_event = false;
    if (is_cut || decoder->is_broken || (is_gone && track->has_ended)) {
        close_from(decoder, 1, CALL_LOST);
        next_moment(decoder, track->start_ticks);
        tell_gap(decoder);
    } else {
        run_to_the_end(decoder);
        if (decoder->header->timeline_min_ns != 0 && !track->has_ended && !track->is_in_pause)
            open_unwritten_calls(decoder);
        tell_notes(decoder, UINT64_MAX);
        close_from(decoder, 1, CALL_UNFINISHED);
    }
    tell_notes(decoder, UINT64_MAX);
    array_free(&decoder->notes);
    array_free(&decoder->calls);
    array_free(&decoder->held);
    array_free(&decoder->values);
    free(decoder->entries_of);
}
