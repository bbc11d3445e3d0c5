#include "runtime/hot/timeline_events.h"

#include "runtime/os/clock.h"

enum { LONGEST_DELAYED = 1 << 21 };

#define HEAD(kind, event) ((uint16_t)((kind) << 4 | (sizeof *(event) / sizeof(uint16_t) - 1) << 8))
#define IN_ORDER() __atomic_thread_fence(__ATOMIC_RELEASE)

static uint16_t delay_event(uint64_t delta)
{
    return (uint16_t)(delta >> TRACE_DELAY_SHIFT << 4 | TRACE_EVENT_DELAY);
}

static uint16_t exit_event(uint64_t delta)
{
    return (uint16_t)(delta << 1 | TRACE_EVENT_EXIT);
}

// By one store.
static void write_entry_event(void *place, uint32_t id, uint64_t delta)
{
    struct TRACE_PACKED {
        uint32_t both;
    } *event = place;

    event->both = (uint32_t)(delta << 23 | id << 3 | TRACE_EVENT_ENTRY);
}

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

HOT_INLINE void write_values(void *place, size_t size, const struct watched_call *call,
                             enum trace_values_role role, uint16_t left_out)
{
    typedef uint64_t word __attribute__((aligned(2), may_alias));
    struct trace_values_event *event = place;
    const word *from = (const word *)(role == TRACE_VALUES_RESULT ? call->result : call->arguments);

    event->head = (uint16_t)(TRACE_EVENT_VALUES << 4 | (size / sizeof(uint16_t) - 1) << 8);
    IN_ORDER();
    event->watch = call->watch;
    event->left_out = left_out;
    for (volatile word *to = (word *)(event + 1); (char *)to < (char *)place + size;)
        *to++ = *from++;
    IN_ORDER();
    event->role = role;
}

void timeline_put_values(const struct watched_call *call, enum trace_values_role role,
                         uint16_t left_out)
{
    size_t size = timeline_size_of_values(call, role);

    if (size != 0)
        write_values((void *)hot.cursor, size, call, role, left_out);
    hot.cursor += size;
}

// The event is longer than the slack, so its room is checked once it has been taken.
HOT_INLINE bool note_values_quickly(const struct watched_call *call, enum trace_values_role role,
                                    size_t size, uint16_t left_out)
{
    uintptr_t limit = __atomic_load_n(&hot.cursor_limit, __ATOMIC_RELAXED);

    if (hot.cursor + size > limit)
        return false;
    uintptr_t place = (uintptr_t)timeline_reserve(size);

    if (place + size > limit || limit != __atomic_load_n(&hot.cursor_limit, __ATOMIC_RELAXED))
        return false;
    write_values((void *)place, size, call, role, left_out);
    return true;
}

// Under a minimum duration they are written once the call is shown.
bool timeline_note_arguments_quickly(const struct frame *top)
{
    uint16_t left_out = hot.unstated_ticks < UINT16_MAX ? hot.unstated_ticks : UINT16_MAX;

    if (hot.least_shown != 0 || top->level > hot.level_limit)
        return true;
    hot.unstated_ticks -= left_out;
    return note_values_quickly(top->watched, TRACE_VALUES_ARGUMENTS,
                               sizeof(struct trace_values_event) + top->watched->arguments_size,
                               left_out);
}

void timeline_put_step(uint32_t id, uint64_t delta, uint64_t now)
{
    uint16_t *place = (uint16_t *)hot.cursor;

    if (delta >= LONGEST_DELAYED) {
        timeline_write_time(place, now, (int64_t)now);
        place += sizeof(struct trace_time_event) / sizeof *place;
        delta = 0;
    } else if (delta > (id != 0 ? LONGEST_ENTRY_DELTA : LONGEST_EXIT_DELTA)) {
        *place++ = delay_event(delta);
        delta %= 1 << TRACE_DELAY_SHIFT;
    }
    if (id != 0)
        write_entry_event(place, id, delta);
    else
        *place = exit_event(delta);
    hot.cursor = (uintptr_t)(place + 1 + (id != 0));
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

        *place = (uint16_t)(delta << 7 | node->child_event);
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
    size_t size = frame->is_watched ? timeline_size_of_values(frame->watched, TRACE_VALUES_RESULT) : 0;

    if ((size != 0 && !note_values_quickly(frame->watched, TRACE_VALUES_RESULT, size, 0)) ||
        hot.cursor >= hot.cursor_limit)
        return false;
    uint16_t *place = begin_short(sizeof *place, now, LONGEST_EXIT_DELTA, &delta);

    *place = exit_event(delta);
    return true;
}
