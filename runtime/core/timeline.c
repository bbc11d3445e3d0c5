#include "runtime/core/timeline.h"

#include "runtime/core/chunks.h"
#include "runtime/core/frames.h"
#include "runtime/core/settings.h"
#include "runtime/os/usage.h"
#include "runtime/store/store.h"

enum {
    MOST_RESTATED = 512,
    LONGEST_STEP = sizeof(struct trace_time_event) + sizeof(struct trace_note_event),
    USAGE_MICROSECONDS = 10000,
    THIS_VISIT_AND_NEXT = 2,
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
    hot.level_limit = (uint32_t)settings.timeline.depth;
    hot.least_shown =
        (int64_t)(clock_ticks_in(least_ns / 1000) + clock_ticks_in(least_ns % 1000) / 1000);
    hot.least_shown += least_ns != 0 && hot.least_shown == 0;
}

bool timeline_wants_next_hook(void)
{
    return hot.timeline != NULL && hot.timeline->wary_visits != 0;
}

unsigned timeline_mode(void)
{
    if (hot.least_shown != 0)
        return MODE_THINNED;
    return hot.level_limit == UINT32_MAX ? MODE_TIMELINE : MODE_SHALLOW;
}

void timeline_release(struct timeline *timeline)
{
    if (timeline->chunk != NULL)
        chunks_give_back(timeline->chunk);
    timeline->chunk = NULL;
}

static bool is_showing(void)
{
    return hot.timeline != NULL && hot.timeline->showing;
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

static void restate(const struct frame *open, size_t most)
{
    size_t count = 0;

    for (const struct frame *frame = open; !frame_is_root(frame) && count < most;
         frame = frame->previous)
        count += is_shown(frame);
    struct trace_open_event *events = timeline_reserve(count * sizeof *events);

    for (const struct frame *frame = open; count > 0; frame = frame->previous) {
        if (is_shown(frame))
            timeline_write_open(&events[--count], frame, TRACE_OPENING_RESTATED);
    }
}

// `open` is the innermost frame that a reader may have open, or NULL.
static bool make_room(const struct frame *open, struct moment moment)
{
    struct timeline *timeline = hot.timeline;

    if (hot.cursor + 2 * (size_t)LONGEST_STEP < hot.cursor_limit)
        return true;
    struct trace_chunk *chunk = chunks_take(timeline->thread, ++timeline->chunks);

    if (chunk == NULL) {
        give_up();
        return false;
    }
    size_t most = chunk->segment.size / 4 / sizeof(struct trace_open_event);

    timeline_release(timeline);
    timeline->chunk = chunk;
    hot.cursor = (uintptr_t)(chunk + 1);
    hot.cursor_limit = (uintptr_t)chunk + chunk->segment.size - TIMELINE_SLACK;
    state_time(moment);
    state_costs();
    if (open != NULL)
        restate(open, most < MOST_RESTATED ? most : MOST_RESTATED);
    return true;
}

// Room for a long event at this moment, or NULL.
static void *begin_event(size_t size, const struct frame *open, struct moment moment)
{
    if (hot.timeline == NULL || !make_room(open, moment))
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
        timeline_write_open(place, frame,
                            moment.continued ? TRACE_OPENING_CONTINUED : TRACE_OPENING_ENTERED);
    hot.shown_level = frame->level;
}

// If a call above `floor` has lasted long enough, shows it and the calls below it.
static void show_long_calls(const struct frame *floor)
{
    const struct frame *last = hot.top, *frame;

    while (last != floor && last->level > hot.shown_level &&
           (last->node->hidden || last->level > hot.level_limit ||
            hot.clock - last->start < hot.least_shown))
        last = last->previous;
    if (last == floor)
        return;
    for (frame = last; frame->level > hot.shown_level;)
        frame = frame->previous;
    while (frame != last)
        show(frame = frame_above(frame, last));
}

static void take_in(struct frame *frame, enum trace_opening opening)
{
    unsigned step = timeline_skips_level(frame) ? 2 : 1;

    frame->level = frame->previous->level + (frame->node->hidden ? 0 : step);
    if (frame->node->hidden && step == 2)
        frame->salt = 0; // so that the hooks find none of its callees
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

void timeline_continue_above(const struct frame *frame)
{
    if (is_showing() && (frame != hot.top || frame_is_root(frame)))
        hot.timeline->wary_visits = THIS_VISIT_AND_NEXT;
    while (is_showing() && frame != hot.top) {
        struct frame *above = frame_above(frame, hot.top);

        take_in(above, TRACE_OPENING_CONTINUED);
        frame = above;
    }
}

// `level` is above `frame`.
static void close_from(uint32_t level, const struct frame *frame, enum trace_closing closing)
{
    if (hot.least_shown != 0)
        show_long_calls(frame);
    if (frame->level >= deepest_shown())
        return;
    void *place = begin_event(sizeof(struct trace_close_event), hot.top, present());

    if (place != NULL)
        timeline_write_close(place, level, closing);
    hot.shown_level = frame->level;
}

void timeline_close_above(const struct frame *frame, enum trace_closing closing)
{
    if (is_showing() && hot.top->level > frame->level)
        close_from(frame->level + 1, frame, closing);
}

// An interrupted hook may have opened the level that its handler skipped, which must stay open.
// Under a minimum duration, it may be ending a call that has been shown since it looked.
void timeline_close_top(void)
{
    if (!is_showing() || hot.top->node->hidden)
        return;
    close_from(hot.top->level, hot.top->previous, TRACE_CLOSING_ENDED);
    if (is_showing() && hot.least_shown != 0 && timeline_skips_level(hot.top))
        hot.timeline->wary_visits = THIS_VISIT_AND_NEXT;
}

void timeline_catch_up(void)
{
    if (is_showing() && hot.least_shown != 0)
        show_long_calls(NULL);
}

// A reader may have a call open even if the thread has none.
static void stop_showing(const struct frame *root)
{
    struct timeline *timeline = hot.timeline;

    close_from(1, root, TRACE_CLOSING_SUSPENDED);
    timeline->showing = false;
    timeline->kept_cursor = hot.cursor;
    timeline->kept_limit = hot.cursor_limit;
    close_cursor();
}

static void start_showing(const struct frame *root)
{
    hot.timeline->showing = true;
    if (hot.timeline->chunk != NULL) {
        hot.cursor = hot.timeline->kept_cursor;
        hot.cursor_limit = hot.timeline->kept_limit;
    }
    timeline_continue_above(root);
}

void timeline_begin_visit(const struct frame *root, bool paused)
{
    if (hot.timeline == NULL)
        return;
    bool has_moved = hot.timeline->wary_visits != 0 && hot.timeline->last_top != hot.top;

    hot.timeline->stated.ticks = 0;
    if (is_showing() && (paused || has_moved))
        stop_showing(root);
    if (hot.timeline != NULL && !hot.timeline->showing && !paused)
        start_showing(root);
}

void timeline_make_room(void)
{
    if (is_showing() && hot.least_shown == 0)
        make_room(hot.top, present());
}

// The interrupted hook cannot finish before its handler has.
static void stay_wary(struct timeline *timeline)
{
    if (!timeline->showing)
        timeline->wary_visits = 0;
    else if (hot.top->interrupted != NULL)
        timeline->wary_visits = THIS_VISIT_AND_NEXT;
    else
        timeline->wary_visits--;
    timeline->last_top = hot.top;
}

void timeline_end_visit(void)
{
    if (timeline_wants_next_hook())
        stay_wary(hot.timeline);
    if (!is_showing() || hot.least_shown != 0)
        return;
    state_time(present());
    hot.has_skipped = false;
    if (hot.timeline->entry_cost != hot.entry_cost || hot.timeline->exit_cost != hot.exit_cost)
        state_costs();
}

void timeline_note(enum trace_note note, uint32_t name, int64_t value)
{
    if (is_showing() && make_room(hot.top, present()))
        timeline_write_note(timeline_reserve(sizeof(struct trace_note_event)), note, name, value);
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
