#include "runtime/record/timeline.h"

#include "runtime/hot/frames.h"
#include "runtime/os/usage.h"
#include "runtime/record/chunks.h"
#include "runtime/settings/settings.h"
#include "runtime/store/store.h"

enum {
    MOST_RESTATED = 512,
    LONGEST_STEP = sizeof(struct trace_time_event) + sizeof(struct trace_note_event),
    USAGE_MICROSECONDS = 10000,
    THIS_PASS_AND_NEXT = 2,
};

// A hook that a signal interrupted may write its event when the thread has no timeline to show.
static void close_cursor(void)
{
    static char nowhere[TIMELINE_SLACK];

    hot.cursor = (uintptr_t)nowhere;
    hot.cursor_limit = 0;
}

void timeline_start(struct timeline *timeline, uint32_t thread)
{
    uint64_t least_ns = settings.timeline.least_ns;

    timeline->thread = thread;
    hot.timeline = settings.timeline.wanted ? timeline : NULL;
    close_cursor();
    hot.shown_level = 0;
    hot.has_unnoted_waits = false;
    hot.level_limit = (uint32_t)settings.timeline.depth;
    hot.least_shown =
        (int64_t)(clock_ticks_in(least_ns / 1000) + clock_ticks_in(least_ns % 1000) / 1000);
    hot.least_shown += least_ns != 0 && hot.least_shown == 0;
}

bool timeline_wants_next_hook(void)
{
    return hot.timeline != NULL && hot.timeline->wary_passes != 0;
}

unsigned timeline_mode(void)
{
    if (hot.least_shown != 0)
        return MODE_TIMELINE_MIN;
    return hot.level_limit == UINT32_MAX ? MODE_TIMELINE : MODE_TIMELINE_DEPTH;
}

void timeline_release(struct timeline *timeline)
{
    if (timeline->chunk != NULL)
        chunks_give_back(timeline->chunk);
    timeline->chunk = NULL;
}

static bool is_showing(void)
{
    return hot.timeline != NULL && !hot.timeline->is_paused;
}

static void give_up(void)
{
    store_note_loss(TRACE_LOSS_TIMELINE, 0);
    hot.timeline = NULL;
}

static struct moment present(void)
{
    return (struct moment){hot.live->last_ticks, hot.clock, false};
}

// Open calls down to this level are on the timeline.
static uint32_t deepest_shown(void)
{
    return hot.least_shown != 0 ? hot.shown_level : hot.level_limit;
}

// Of a frame in a pause: whether it was entered before, or is the root.
static bool predates_pause(const struct frame *frame)
{
    return frame_is_root(frame) || frame->start != hot.clock;
}

// The innermost frame that has a level.
static struct frame *levelled_top(void)
{
    struct frame *top = hot.top;

    while (!is_showing() && !predates_pause(top))
        top = top->previous;
    return top;
}

// Whether a call above `frame` belongs on the timeline, or would if it were not hidden.
static bool has_calls_above(const struct frame *frame)
{
    return hot.timeline != NULL && (is_showing() || predates_pause(frame)) &&
           levelled_top() != frame;
}

static bool is_shown(const struct frame *frame)
{
    return !frame->node->hidden && frame->level <= deepest_shown();
}

static void state_time(struct moment moment)
{
    timeline_write_time(timeline_reserve(sizeof(struct trace_time_event)), moment.ticks,
                        moment.clock);
    hot.timeline->stated = moment;
}

static void state_costs(void)
{
    timeline_write_costs(timeline_reserve(sizeof(struct trace_costs_event)));
    hot.timeline->entry_cost = hot.entry_cost;
    hot.timeline->exit_cost = hot.exit_cost;
}

static void write_open(void *place, const struct frame *frame, enum trace_opening opening)
{
    timeline_write_open(
        place, (struct trace_open_event){0, opening, frame->level, frame->node->id, frame->start});
}

static size_t size_of_restated(const struct frame *frame)
{
    size_t values =
        frame->is_watched ? timeline_size_of_values(frame->watched, TRACE_VALUES_RESTATED) : 0;

    return is_shown(frame) ? sizeof(struct trace_open_event) + values : 0;
}

// The innermost calls that fit in `room` bytes. They are found inside out, so are written
// backwards.
static void restate(const struct frame *open, size_t room)
{
    size_t size = 0, count = 0;

    for (const struct frame *frame = open;
         !frame_is_root(frame) && count < MOST_RESTATED && size + size_of_restated(frame) <= room;
         frame = frame->previous) {
        size += size_of_restated(frame);
        count += is_shown(frame);
    }
    uintptr_t start = hot.cursor, end = start + size;

    for (const struct frame *frame = open; size > 0; frame = frame->previous) {
        if (!is_shown(frame))
            continue;
        size -= size_of_restated(frame);
        hot.cursor = start + size;
        write_open(timeline_reserve(sizeof(struct trace_open_event)), frame,
                   TRACE_OPENING_RESTATED);
        if (frame->is_watched)
            timeline_put_values(frame->watched, TRACE_VALUES_RESTATED);
    }
    hot.cursor = end;
}

// For a step and `more` bytes. `open` is the innermost frame that a reader may have open, or NULL.
static bool make_more_room(size_t more, const struct frame *open, struct moment moment)
{
    struct timeline *timeline = hot.timeline;

    if (timeline->kept_limit != 0) {
        hot.cursor = timeline->kept_cursor;
        hot.cursor_limit = timeline->kept_limit;
        timeline->kept_limit = 0;
    }
    while (hot.cursor + 2 * (size_t)LONGEST_STEP + more >= hot.cursor_limit) {
        struct trace_chunk *chunk = chunks_take(timeline->thread, ++timeline->chunks);

        if (chunk == NULL) {
            give_up();
            return false;
        }
        timeline_release(timeline);
        timeline->chunk = chunk;
        hot.cursor = (uintptr_t)(chunk + 1);
        hot.cursor_limit = (uintptr_t)chunk + chunk->segment.size - TIMELINE_SLACK;
        state_time(moment);
        state_costs();
        if (open != NULL)
            restate(open, chunk->segment.size / 4);
    }
    return true;
}

static bool make_room(const struct frame *open, struct moment moment)
{
    return make_more_room(0, open, moment);
}

// `frame` is the innermost that a reader has open.
static void write_values(const struct frame *frame, enum trace_values_role role,
                         struct moment moment)
{
    if (frame->is_watched && hot.timeline != NULL &&
        make_more_room(timeline_size_of_values(frame->watched, role), frame, moment))
        timeline_put_values(frame->watched, role);
}

static void write_wait(enum trace_note note, uint64_t ticks, uint64_t length)
{
    if (length != 0)
        timeline_write_note(timeline_reserve(sizeof(struct trace_note_event)),
                            (struct trace_note_event){0, note, 0, ticks, (int64_t)length});
}

// The same, after the waits so far, which must come before any other note or long event.
static bool make_room_after_waits(const struct frame *open, struct moment moment)
{
    struct unnoted_waits *waits = &hot.timeline->waits;

    for (unsigned index = 0; index < waits->count; index++) {
        const struct unnoted_wait *wait = &waits->items[index];

        if (!make_room(open, moment))
            return false;
        write_wait(TRACE_NOTE_BLOCKED, wait->ticks, wait->blocked);
        write_wait(TRACE_NOTE_PREEMPTED, wait->ticks, wait->preempted);
    }
    waits->count = hot.has_unnoted_waits = false;
    return make_room(open, moment);
}

// Room for a long event at this moment, or NULL.
static void *begin_event(size_t size, const struct frame *open, struct moment moment)
{
    if (hot.timeline == NULL || !make_room_after_waits(open, moment))
        return NULL;
    if (hot.timeline->stated.ticks != moment.ticks || hot.timeline->stated.clock != moment.clock)
        state_time(moment);
    return timeline_reserve(size);
}

static void show(const struct frame *frame)
{
    struct moment moment = frame->since;

    if (frame->node->hidden || frame->level > hot.level_limit || hot.timeline == NULL)
        return;
    if (frame->node->id == TRACE_ID_DROPPED) {
        give_up();
        return;
    }
    moment.clock = moment.continued ? moment.clock : frame->start;
    void *place = begin_event(sizeof(struct trace_open_event), frame->previous, moment);

    if (place != NULL)
        write_open(place, frame,
                   moment.continued ? TRACE_OPENING_CONTINUED : TRACE_OPENING_ENTERED);
    hot.shown_level = frame->level;
    write_values(frame, TRACE_VALUES_ARGUMENTS, moment);
}

// Under a minimum duration, shows `last` and the calls below it.
static void show_up_to(const struct frame *last)
{
    const struct frame *frame = last;

    while (hot.least_shown != 0 && frame->level > hot.shown_level)
        frame = frame->previous;
    while (frame != last)
        show(frame = frame_above(frame, last));
}

// If a call above `floor` has lasted long enough, shows it and the calls below it.
static void show_long_calls(const struct frame *floor)
{
    const struct frame *last = hot.top;

    while (last != floor && last->level > hot.shown_level &&
           (last->node->hidden || last->level > hot.level_limit ||
            hot.clock - last->start < hot.least_shown))
        last = last->previous;
    if (last != floor)
        show_up_to(last);
}

static void take_in(struct frame *frame, enum trace_opening opening)
{
    unsigned step = timeline_skips_level(frame) ? 2 : 1;

    frame->level = frame->previous->level + (frame->node->hidden ? 0 : step);
    if (frame->node->hidden && step == 2)
        frame->context_hash = 0; // so that the hooks find none of its callees
    frame->since = present();
    frame->since.continued = opening == TRACE_OPENING_CONTINUED;
    if (hot.least_shown == 0)
        show(frame);
}

void timeline_open(enum trace_opening opening)
{
    if (is_showing())
        take_in(hot.top, opening);
}

static void continue_above(const struct frame *frame)
{
    const struct frame *top = levelled_top();

    if (is_showing() && (frame != top || frame_is_root(frame)))
        hot.timeline->wary_passes = THIS_PASS_AND_NEXT;
    hot.timeline->has_told_stack = true;
    while (frame != top) {
        struct frame *above = frame_above(frame, top);

        take_in(above, TRACE_OPENING_CONTINUED);
        frame = above;
    }
    if (!is_showing())
        show_up_to(top);
}

void timeline_continue_above(const struct frame *frame)
{
    if (is_showing() || (has_calls_above(frame) && hot.timeline->has_told_stack))
        continue_above(frame);
}

// `level` is above `frame`, and `top` is the innermost frame that a reader may have open, or NULL.
static void write_close(uint32_t level, const struct frame *frame, enum trace_closing closing,
                        const struct frame *top, struct moment moment)
{
    if (frame->level >= deepest_shown())
        return;
    if (closing == TRACE_CLOSING_ENDED && top->level == level && is_shown(top))
        write_values(top, TRACE_VALUES_RESULT, moment);
    void *place = begin_event(sizeof(struct trace_close_event), top, moment);

    if (place != NULL)
        timeline_write_close(place, level, closing);
    hot.shown_level = frame->level;
}

static void close_from(uint32_t level, const struct frame *frame, enum trace_closing closing)
{
    if (is_showing() && hot.least_shown != 0)
        show_long_calls(frame);
    write_close(level, frame, closing, levelled_top(), present());
}

// A switch of stacks in a pause writes nothing of the new stack, until one of its calls ends.
static void tell_stack(const struct frame *frame)
{
    if (hot.timeline->has_told_stack)
        return;
    while (!frame_is_root(frame))
        frame = frame->previous;
    continue_above(frame);
}

void timeline_close_above(const struct frame *frame, enum trace_closing closing)
{
    struct timeline *timeline = hot.timeline;

    if (has_calls_above(frame) && (timeline->has_told_stack || closing == TRACE_CLOSING_ENDED)) {
        tell_stack(frame);
        if (levelled_top()->level > frame->level)
            close_from(frame->level + 1, frame, closing);
    }
    if (timeline != NULL && frame_is_root(frame) && closing == TRACE_CLOSING_SUSPENDED)
        timeline->has_told_stack = false;
}

// An interrupted hook may have opened the level that its handler skipped, which must stay open.
// Under a minimum duration, it may be ending a call that has been shown since it looked.
void timeline_close_top(void)
{
    if (hot.timeline == NULL || hot.top->node->hidden || !(is_showing() || predates_pause(hot.top)))
        return;
    tell_stack(hot.top);
    close_from(hot.top->level, hot.top->previous, TRACE_CLOSING_ENDED);
    if (is_showing() && hot.least_shown != 0 && timeline_skips_level(hot.top))
        hot.timeline->wary_passes = THIS_PASS_AND_NEXT;
}

void timeline_catch_up(void)
{
    if (is_showing() && hot.least_shown != 0)
        show_long_calls(NULL);
    if (is_showing() && hot.has_unnoted_waits &&
        hot.live->last_ticks >
            hot.timeline->waits.items->ticks + clock_ticks_in(USAGE_MICROSECONDS))
        make_room_after_waits(hot.top, present());
}

void timeline_note_wait(struct unnoted_wait wait)
{
    if (hot.timeline == NULL || (hot.timeline->waits.count == MOST_UNNOTED_WAITS &&
                                 !make_room_after_waits(levelled_top(), present())))
        return;
    unnoted_waits_add(&hot.timeline->waits, wait);
    hot.has_unnoted_waits = true;
}

// A reader cannot work out the moments of calls that a pause has cut, so a minimum duration holds
// none of them back.
static void state_open_calls(void)
{
    show_up_to(hot.top);
    begin_event(0, hot.top, present());
}

static void begin_pause(struct timeline *timeline, const struct frame *root)
{
    if (timeline->has_told_stack)
        state_open_calls();
    timeline->is_paused = true;
    timeline->paused_at = present();
    if (has_calls_above(root))
        tell_stack(root);
}

// The thread may have slept from a resume to the next pause: then only the clock has moved.
static void begin_pass_in_pause(struct timeline *timeline, const struct frame *root, bool paused)
{
    if (paused && hot.clock == timeline->paused_at.clock)
        return;
    if (timeline->has_told_stack)
        write_close(1, root, TRACE_CLOSING_HELD, NULL, timeline->paused_at);
    timeline->is_paused = paused;
    if (hot.timeline != NULL)
        continue_above(root);
}

static void begin_pass_while_recording(struct timeline *timeline, const struct frame *root,
                                       bool paused)
{
    // A reader may have a call open even if the thread has none.
    if (timeline->wary_passes != 0 && timeline->last_top != hot.top) {
        close_from(1, root, TRACE_CLOSING_HELD);
        timeline->has_told_stack = false;
    }
    if (paused)
        begin_pause(timeline, root);
    else if (hot.timeline != NULL)
        tell_stack(root);
}

void timeline_begin_slow_path(const struct frame *root, bool paused)
{
    struct timeline *timeline = hot.timeline;

    if (timeline == NULL)
        return;
    bool follows_pause = timeline->is_paused || timeline->paused_ticks != hot.live->paused;

    timeline->stated.ticks = 0;
    if (timeline->is_paused)
        begin_pass_in_pause(timeline, root, paused);
    else
        begin_pass_while_recording(timeline, root, paused);
    if (is_showing() && follows_pause)
        state_open_calls();
    timeline->paused_ticks = hot.live->paused;
}

void timeline_make_room(void)
{
    if (is_showing() && hot.least_shown == 0)
        make_room_after_waits(hot.top, present());
}

// The interrupted hook cannot finish before its handler has.
static void stay_wary(struct timeline *timeline)
{
    if (timeline->is_paused)
        timeline->wary_passes = 0;
    else if (hot.top->interrupted != NULL)
        timeline->wary_passes = THIS_PASS_AND_NEXT;
    else
        timeline->wary_passes--;
    timeline->last_top = hot.top;
}

static void end_pass_in_pause(struct timeline *timeline)
{
    if (timeline->stated.ticks != 0)
        timeline->paused_at.ticks = timeline->stated.ticks;
    timeline->paused_at.clock = hot.clock;
    if (timeline->kept_limit != 0)
        return;
    timeline->kept_cursor = hot.cursor;
    timeline->kept_limit = hot.cursor_limit;
    close_cursor();
}

void timeline_end_slow_path(void)
{
    if (timeline_wants_next_hook())
        stay_wary(hot.timeline);
    if (hot.timeline != NULL && hot.timeline->is_paused)
        end_pass_in_pause(hot.timeline);
    if (!is_showing() || hot.least_shown != 0)
        return;
    if (hot.has_unnoted_waits && !make_room_after_waits(hot.top, present())) // of this very pass
        return;
    state_time(present());
    hot.has_skipped = false;
    if (hot.timeline->entry_cost != hot.entry_cost || hot.timeline->exit_cost != hot.exit_cost)
        state_costs();
}

void timeline_note(enum trace_note note, uint32_t name, int64_t value)
{
    if (is_showing() && make_room_after_waits(hot.top, present()))
        timeline_write_note(timeline_reserve(sizeof(struct trace_note_event)),
                            (struct trace_note_event){0, note, name, clock_now(), value});
}

void timeline_note_arguments(void)
{
    if (is_showing() && is_shown(hot.top))
        write_values(hot.top, TRACE_VALUES_ARGUMENTS, present());
}

void timeline_note_usage(bool at_end)
{
    static uint64_t due;
    uint64_t seen = __atomic_load_n(&due, __ATOMIC_RELAXED), now = hot.live->last_ticks;

    if (!is_showing() || (now < seen && !at_end) ||
        !__atomic_compare_exchange_n(&due, &seen, now + clock_ticks_in(USAGE_MICROSECONDS), false,
                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        return;
    struct usage usage = usage_read();

    timeline_note(TRACE_NOTE_CPU_NS, 0, usage.cpu_ns);
    timeline_note(TRACE_NOTE_PAGE_FAULTS, 0, usage.page_faults);
    if (usage.resident_bytes != 0)
        timeline_note(TRACE_NOTE_RESIDENT_BYTES, 0, usage.resident_bytes);
}
