#include "runtime/hot/timeline_events.h"

#include "runtime/hot/watched_events.h"
#include "runtime/os/clock.h"

#define HEAD(kind, event) ((uint16_t)((kind) << 4 | (sizeof *(event) / sizeof(uint16_t) - 1) << 8))

void *timeline_reserve(size_t size)
{
    return (void *)arch_thread_fetch_add(&hot.cursor, size);
}

void timeline_write_time(void *place, uint64_t ticks, int64_t clock)
{
    struct trace_time_event *event = place;

    event->head = HEAD(TRACE_EVENT_TIME, event);
    IN_ORDER();
    event->clock = clock;
    IN_ORDER();
    event->ticks = ticks;
    hot.unstated_ticks = 0;
}

void timeline_write_costs(void *place)
{
    struct trace_costs_event *event = place;

    event->head = HEAD(TRACE_EVENT_COSTS, event);
    IN_ORDER();
    event->entry = (int32_t)hot.entry_cost;
    event->exit = (int32_t)hot.exit_cost;
}

void timeline_write_open(void *place, struct trace_open_event open)
{
    struct trace_open_event *event = place;

    event->head = HEAD(TRACE_EVENT_OPEN, event);
    IN_ORDER();
    event->level = open.level;
    event->record = open.record;
    event->start = open.start;
    IN_ORDER();
    event->opening = open.opening;
}

void timeline_write_close(void *place, uint32_t level, enum trace_closing closing)
{
    struct trace_close_event *event = place;

    event->head = HEAD(TRACE_EVENT_CLOSE, event);
    IN_ORDER();
    event->level = level;
    IN_ORDER();
    event->closing = closing;
}

void timeline_write_note(void *place, struct trace_note_event note)
{
    struct trace_note_event *event = place;

    event->head = HEAD(TRACE_EVENT_NOTE, event);
    IN_ORDER();
    event->name = note.name;
    event->ticks = note.ticks;
    event->value = note.value;
    IN_ORDER();
    event->note = note.note;
}

bool timeline_note_quickly(uint32_t name, int64_t value)
{
    if (hot.cursor >= hot.cursor_limit || hot.has_unnoted_waits)
        return false;
    void *place = timeline_reserve(sizeof(struct trace_note_event));

    timeline_write_note(place,
                        (struct trace_note_event){0, TRACE_NOTE_NAMED, name, clock_now(), value});
    return true;
}

// 0 if a signal handler ran after the clock was read.
static uint64_t since_last_hook(uint64_t now)
{
    int64_t elapsed = (int64_t)(now - __atomic_load_n(&hot.live->last_ticks, __ATOMIC_RELAXED));

    return elapsed > 0 ? (uint64_t)elapsed : 0;
}

// Takes room for a short event that holds deltas up to `most`, and writes what must come before it.
// The delta is read again once the event has its place, before or after any handler's.
static void *begin_short(size_t size, uint64_t now, uint64_t most, uint64_t *delta)
{
    *delta = since_last_hook(now);
    size_t extra = hot.has_skipped || *delta >= LONGEST_DELAYED ? sizeof(struct trace_time_event)
                   : *delta > most                              ? sizeof(uint16_t)
                                                                : 0;
    char *place = timeline_reserve(extra + size);

    *delta = since_last_hook(now);
    if (extra == sizeof(uint16_t)) {
        *(uint16_t *)place = delay_event(*delta);
        *delta %= 1 << TRACE_DELAY_SHIFT;
    } else if (extra != 0) {
        timeline_write_time(place, now, hot.clock + (int64_t)*delta);
        hot.has_skipped = false;
        *delta = 0;
    }
    return place + extra;
}

static bool write_entry(const struct node *caller, const struct node *node, uint64_t now)
{
    uint64_t delta;

    if (hot.cursor >= hot.cursor_limit || node->id > LARGEST_SHORT_ID)
        return false;
    if (node->child_event != 0 && node->parent == caller->context) {
        uint16_t *place = begin_short(sizeof *place, now, LONGEST_ENTRY_DELTA, &delta);

        *place = (uint16_t)(delta << 7 | node->child_event << 1);
    } else {
        void *place = begin_short(sizeof(uint32_t), now, LONGEST_ENTRY_DELTA, &delta);

        write_entry_event(place, node->id, delta);
    }
    return true;
}

bool timeline_enter_quickly(struct frame *frame, const struct node *node, uint64_t now)
{
    uint32_t level = frame->previous->level + !node->hidden;

    if (timeline_skips_level(frame))
        return false;
    if (hot.least_shown != 0)
        frame->since = (struct moment){now, 0, false};
    else if (level > hot.level_limit)
        hot.has_skipped = true;
    else if (!node->hidden && !write_entry(frame->previous->node, node, now))
        return false;
    frame->level = level;
    return true;
}

bool timeline_exit_quickly(const struct frame *frame, uint64_t now)
{
    uint64_t delta;

    if (frame->level > hot.level_limit)
        return hot.has_skipped = true;
    if (hot.least_shown != 0)
        return frame->level > hot.shown_level &&
               hot.clock + (int64_t)since_last_hook(now) - frame->start < hot.least_shown;
    size_t size =
        frame->is_watched ? timeline_size_of_values(frame->watched, TRACE_VALUES_RESULT) : 0;

    if ((size != 0 &&
         !timeline_note_values_quickly(frame->watched, TRACE_VALUES_RESULT, size, 0)) ||
        hot.cursor >= hot.cursor_limit)
        return false;
    uint16_t *place = begin_short(sizeof *place, now, LONGEST_EXIT_DELTA, &delta);

    *place = exit_event(delta);
    return true;
}
