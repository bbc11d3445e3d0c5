#include "runtime/measure/calibration.h"

#include "runtime/hot/timeline_events.h"
#include "runtime/settings/settings.h"

enum {
    SCALE = 256,
    BATCHES = 5,
    CALLS_IN_BATCH = 32,
    WARM_UP_CALLS = 8,
    RUNS_FOR_EACH_DETOUR = 8,
    SMOOTHING = 4, // a new measurement moves the estimate by one part in this many
};

static struct costs latest; // with fences, as a thread starts

// The hot path subtracts whole ticks. The fraction is carried over, so that none is lost.
static int64_t whole_ticks(int64_t cost, int64_t *remainder)
{
    cost += *remainder;
    *remainder = cost % SCALE;
    return cost / SCALE;
}

static void apply(struct calibration *calibration)
{
    const struct costs *estimate = &calibration->estimates[hot.fence];

    hot.exit_cost = whole_ticks(estimate->inner, &calibration->remainder.inner);
    hot.entry_cost = whole_ticks(estimate->outer, &calibration->remainder.outer);
    hot.hidden_cost = whole_ticks(estimate->hidden, &calibration->remainder.hidden);
    hot.detour_cost = whole_ticks(estimate->detour, &calibration->remainder.detour);
}

bool calibration_inherit(struct calibration *calibration)
{
    struct costs *estimate = &calibration->estimates[FENCE_ALWAYS];

    estimate->inner = __atomic_load_n(&latest.inner, __ATOMIC_RELAXED);
    estimate->outer = __atomic_load_n(&latest.outer, __ATOMIC_RELAXED);
    estimate->hidden = __atomic_load_n(&latest.hidden, __ATOMIC_RELAXED);
    estimate->detour = __atomic_load_n(&latest.detour, __ATOMIC_RELAXED);
    hot.live->inner_cost = (uint32_t)estimate->inner;
    hot.live->outer_cost = (uint32_t)estimate->outer;
    apply(calibration);
    return estimate->inner != 0;
}

void calibration_adopt(struct calibration *calibration, struct node_map *map,
                       const struct call *call)
{
    struct node wanted = {.parent = &calibration->caller,
                          .context = &calibration->caller,
                          .call_site = call->call_site,
                          .hook_site = call->hook_site,
                          .function = call->function,
                          .counters = &calibration->callee_counters,
                          .child_event = TRACE_EVENT_CHILD >> 1,
                          .exit = {0, 1}};
    struct node *node = node_map_find(map, &wanted);

    node = node != NULL ? node : node_map_add(map, &wanted);
    if (node != NULL)
        node->entry = (struct window){(uint32_t)hot_entry_distance(hot.top, call), 1};
    node_map_publish(map);
}

// False if some call missed the hot path, as when another thread changes the epoch.
static bool measure_batch(struct calibration *calibration, hook_exercise *exercise, unsigned calls,
                          struct costs *costs)
{
    hot.top = &calibration->frames[0];
    hot.cursor = (uintptr_t)calibration->events;
    hot.cursor_limit = hot.cursor + sizeof calibration->events - TIMELINE_SLACK;
    calibration->caller_counters.self = 0;
    calibration->callee_counters.calls = calibration->callee_counters.self = 0;
    calibration->scratch.last_ticks = clock_now();
    exercise(calls);
    costs->inner = calibration->callee_counters.self * SCALE / calls;
    costs->outer = calibration->caller_counters.self * SCALE / calls;
    return calibration->callee_counters.calls == calls && hot.top == &calibration->frames[0];
}

static int64_t total(struct costs costs)
{
    return costs.inner + costs.outer;
}

// These read no clock, so the quickest of a few batches is timed as a whole.
static int64_t measure_hidden(struct node *node, hook_exercise *exercise)
{
    uint64_t least = UINT64_MAX;

    node->hidden = true;
    for (int batch = 0; batch < BATCHES; batch++) {
        uint64_t start = clock_now();

        exercise(2 * CALLS_IN_BATCH);
        uint64_t elapsed = clock_now() - start;

        least = elapsed < least ? elapsed : least;
    }
    node->hidden = false;
    return (int64_t)least * SCALE / (2 * (int64_t)CALLS_IN_BATCH);
}

// The median batch: an interrupt spoils only the one that it lands in.
static bool measure_median(struct calibration *calibration, hook_exercise *exercise,
                           struct costs *median)
{
    struct costs sorted[BATCHES];

    measure_batch(calibration, exercise, WARM_UP_CALLS, median);
    for (int count = 0; count < BATCHES; count++) {
        int place = count;

        if (!measure_batch(calibration, exercise, CALLS_IN_BATCH, median))
            return false;
        for (; place > 0 && total(sorted[place - 1]) > total(*median); place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = *median;
    }
    *median = sorted[BATCHES / 2];
    return true;
}

// The assembly leaves an entry to the C if its distance is not the lowest of its window.
static int64_t measure_detour(struct calibration *calibration, struct node *node, int64_t direct)
{
    struct window entry = node->entry;
    struct costs costs;

    node->entry = (struct window){entry.low - 1, 2};
    bool succeeded = measure_median(calibration, calibration->exercise, &costs);

    node->entry = entry;
    return succeeded && total(costs) > direct ? total(costs) - direct : 0;
}

static bool measure(struct calibration *calibration, struct costs *costs)
{
    const struct costs *estimate = &calibration->estimates[hot.fence];

    if (!measure_median(calibration, calibration->exercise, costs))
        return false;
    struct node *node = calibration->frames[1].node;

    costs->hidden = settings.filtered ? measure_hidden(node, calibration->exercise) : 0;
    costs->detour = estimate->inner == 0 || ++calibration->runs % RUNS_FOR_EACH_DETOUR == 0
                        ? measure_detour(calibration, node, total(*costs))
                        : estimate->detour;
    return true;
}

static void take_in(struct calibration *calibration, struct costs measured)
{
    struct costs *estimate = &calibration->estimates[hot.fence];
    struct trace_thread *live = hot.live;

    if (estimate->inner == 0)
        *estimate = measured;
    int64_t deviation = total(measured) - total(*estimate);

    estimate->inner += (measured.inner - estimate->inner) / SMOOTHING;
    estimate->outer += (measured.outer - estimate->outer) / SMOOTHING;
    estimate->hidden += (measured.hidden - estimate->hidden) / SMOOTHING;
    estimate->detour += (measured.detour - estimate->detour) / SMOOTHING;
    if (hot.fence == FENCE_ALWAYS) {
        __atomic_store_n(&latest.hidden, estimate->hidden, __ATOMIC_RELAXED);
        __atomic_store_n(&latest.detour, estimate->detour, __ATOMIC_RELAXED);
        __atomic_store_n(&latest.inner, estimate->inner, __ATOMIC_RELAXED);
        __atomic_store_n(&latest.outer, estimate->outer, __ATOMIC_RELAXED);
    }

    calibration->sum.inner += estimate->inner;
    calibration->sum.outer += estimate->outer;
    calibration->deviation_sum += deviation < 0 ? -deviation : deviation;
    live->calibrations++;
    live->inner_cost = (uint32_t)(calibration->sum.inner / live->calibrations);
    live->outer_cost = (uint32_t)(calibration->sum.outer / live->calibrations);
    live->cost_spread = (uint32_t)(calibration->deviation_sum / live->calibrations);
}

// Word by word: a task that shares this thread's storage must never see half a pointer.
static void restore(const struct hot *saved)
{
    hot.top = saved->top;
    hot.live = saved->live;
    hot.clock = saved->clock;
    hot.deadline = saved->deadline;
    hot.cursor = saved->cursor;
    hot.cursor_limit = saved->cursor_limit;
    hot.least_shown = saved->least_shown;
    hot.shown_level = saved->shown_level;
    hot.has_skipped = saved->has_skipped;
    hot.longest_gap = saved->longest_gap;
}

void calibration_run(struct calibration *calibration)
{
    struct frame *frames = calibration->frames;
    struct hot saved = hot;
    struct costs measured = {0};

    calibration->caller.counters = &calibration->caller_counters;
    calibration->caller.context = &calibration->caller;
    calibration->caller.context_hash = context_hash_of(&calibration->caller);
    frames[0] = (struct frame){.node = &calibration->caller,
                               .context_hash = calibration->caller.context_hash,
                               .next = &frames[1]};
    frames[0].sp = hot.top->sp;       // or a vfork child would take itself for a foreign task
    frames[0].level = hot.top->level; // calls past a timeline's depth limit cost less
    frames[1].previous = &frames[0];
    hot.live = &calibration->scratch;
    hot.entry_cost = hot.exit_cost = hot.detour_cost = 0;
    hot.deadline = UINT64_MAX;
    hot.longest_gap = INT64_MAX;
    hot.least_shown = hot.least_shown != 0 ? INT64_MAX : 0;
    hot.shown_level = 0;
    calibration->running = true;
    bool succeeded = measure(calibration, &measured);

    calibration->running = false;
    restore(&saved);
    if (succeeded)
        take_in(calibration, measured);
    apply(calibration);
}
