#include "runtime/entry/gauges.h"

#include "runtime/code/names.h"
#include "runtime/process/slow_path.h"

static void stretch(int64_t *bound, int64_t value, bool upward)
{
    int64_t old = __atomic_load_n(bound, __ATOMIC_RELAXED);

    while (
        (upward ? value > old : value < old) &&
        !__atomic_compare_exchange_n(bound, &old, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

static void update(const struct name *name, int64_t value)
{
    struct trace_gauge *gauge = name->gauge;

    if (name->segment.kind == TRACE_NAME_COUNTER) {
        __atomic_store_n(&gauge->last, value, __ATOMIC_RELAXED);
        stretch(&gauge->min, value, false);
        stretch(&gauge->max, value, true);
    }
    __atomic_fetch_add(&gauge->count, 1, __ATOMIC_RELEASE);
}

static bool note_quickly(uint64_t mode, const struct name *name, int64_t value)
{
    if (mode == MODE_SLOW || mode >= MODE_LIMIT || name == NULL ||
        __atomic_load_n(&name->gauge, __ATOMIC_ACQUIRE) == NULL ||
        (mode_has_timeline(mode) && !timeline_note_quickly(name->segment.id, value)))
        return false;
    update(name, value);
    return true;
}

void gauges_note(enum trace_name_kind kind, const char *text, int64_t value)
{
    uint64_t mode = hot_mode();
    struct slow_path pass;

    if (mode_is_paused(mode) || note_quickly(mode, names_find(kind, text), value) ||
        !slow_path_try(&pass))
        return;
    struct name *name = pass.thread->paused ? NULL : names_add(kind, text);

    if (name != NULL && names_gauge(name) != NULL) {
        update(name, value);
        timeline_note(TRACE_NOTE_NAMED, name->segment.id, value);
    }
    slow_path_end(&pass);
}
