#include "runtime/measure/event_rings.h"

#include "runtime/store/store.h"

// The kernel brings a counting event's times up to date at every tick.
enum { LONGEST_STALE_NS = 50000000 };

static const uint64_t no_samples, never_read = UINT64_MAX;
static const volatile uint64_t *const no_rings[] = {NULL};

void event_rings_watch_nothing(void)
{
    hot.samples_written = &no_samples;
    hot.samples_watched = no_rings;
    hot.samples_read = no_samples;
}

static struct trace_row *find_row(struct event_rings *all, struct node *place,
                                  enum trace_row_kind kind, const struct perf_event *event)
{
    struct node wanted = {
        .parent = place, .hook_site = SITE_OF_ROW + kind, .function = event->number};
    struct node *node = node_map_find(&all->records->map, &wanted);

    node = node != NULL ? node : node_map_add(&all->records->map, &wanted);
    if (node != NULL && node->row == NULL)
        node->row = rows_add(all->rows, wanted.parent, &wanted);
    if (node == NULL || node->row == NULL)
        store_note_loss(TRACE_LOSS_ROWS, 0);
    return node != NULL ? node->row : NULL;
}

// A PMU may lack an event that the others have. The time on its cores is then made up by scaling.
static bool open_event(struct event_rings *all, struct event_ring like, unsigned planned)
{
    unsigned before = all->count;

    for (unsigned pmu = 0; pmu < perf_event_pmu_count(like.event); pmu++) {
        like.pmu = pmu;
        like.spill = arena_allocate(&all->arena, LEAST_STACK_COPY);
        if (like.spill != NULL &&
            perf_ring_open(&like.records, like.event, pmu, settings.sample_hz, planned))
            all->rings[all->count++] = like;
    }
    return all->count > before;
}

static void open_listed(struct event_rings *all, const struct perf_event *event, unsigned planned)
{
    struct trace_row *row = find_row(all, &all->records->outside, TRACE_ROW_EVENT_TOTALS, event);
    struct event_ring like = {.event = event, .is_first = event == settings.event};

    if (row == NULL)
        return;
    like.totals = &row->event_totals;
    if (!open_event(all, like, planned))
        store_note_loss(TRACE_LOSS_SAMPLES, 0);
    else if (!all->rings[all->count - 1].records.sees_kernel && !event->is_in_kernel)
        like.totals->flags |= TRACE_EVENT_KERNEL_UNCOUNTED;
}

bool event_rings_open(struct event_rings *all, struct records *records, struct rows *rows)
{
    unsigned planned = settings.event == NULL;

    for (unsigned index = 0; index < settings.events.count; index++)
        planned += perf_event_pmu_count(settings.events.events[index]);
    *all = (struct event_rings){.records = records, .rows = rows};
    all->rings =
        arena_allocate(&all->arena, planned * sizeof *all->rings + (planned + 1) * sizeof(void *));
    if (all->rings == NULL) {
        store_note_loss(TRACE_LOSS_SAMPLES, 0);
        return false;
    }
    const volatile uint64_t **watched = (const volatile uint64_t **)(all->rings + planned);
    bool has_cpu_time =
        settings.event == NULL && open_event(all, (struct event_ring){.is_first = true}, planned);

    for (unsigned index = 0; index < settings.events.count; index++)
        open_listed(all, settings.events.events[index], planned);
    for (unsigned i = 0; i < all->count; i++)
        watched[i] = perf_ring_written(&all->rings[i].records);
    hot.samples_watched = watched;
    hot.samples_written = all->count > 1 ? &never_read : all->count ? watched[0] : &no_samples;
    return has_cpu_time;
}

void event_rings_deepen(struct event_rings *all, struct event_ring *ring)
{
    if (ring->is_deepest || ring->wanted_copy <= ring->records.stack_size)
        return;
    uint32_t most = ring->records.has_switch_records ? 0 : perf_ring_largest_copy(&ring->records);
    uint32_t size = ring->wanted_copy < most ? ring->wanted_copy : most;
    char *spill = size > ring->records.stack_size ? arena_allocate(&all->arena, size) : NULL;

    ring->spill = spill != NULL ? spill : ring->spill;
    ring->taken = ring->lacking = 0;
    ring->is_deepest =
        spill == NULL ||
        !perf_ring_deepen(&ring->records, ring->event, ring->pmu, settings.sample_hz, size) ||
        size == most;
}

static bool takes_turns(const struct event_ring *ring)
{
    return ring->event != NULL && ring->event->type == PERF_TYPE_HARDWARE;
}

static struct event_ring *first_of_event(struct event_rings *all, const struct event_ring *ring)
{
    struct event_ring *first = all->rings;

    while (first->event != ring->event)
        first++;
    return first;
}

// Each PMU's event is enabled all the time, and runs only while the thread is on its kind of core.
void event_rings_note_turns(struct event_rings *all, const struct event_ring *ring)
{
    uint64_t enabled = 0, running = 0;

    if (!takes_turns(ring))
        return;
    struct event_ring *first = first_of_event(all, ring);

    EVENT_RINGS_EACH(other, all) {
        if (other->event != ring->event)
            continue;
        struct perf_times times = perf_ring_times(&other->records);

        enabled = times.enabled_ns > enabled ? times.enabled_ns : enabled;
        running += times.running_ns;
    }
    ring->totals->enabled_ns += enabled - first->enabled_ns;
    ring->totals->running_ns += running - first->running_ns;
    first->enabled_ns = enabled;
    first->running_ns = running;
}

uint64_t event_rings_scale(struct event_rings *all, const struct event_ring *ring, uint64_t weight)
{
    const struct event_ring *first = first_of_event(all, ring);

    return perf_event_scale(weight, first->enabled_ns, first->running_ns);
}

struct account event_rings_account(struct event_rings *all, const struct event_ring *ring,
                                   struct node *node)
{
    struct trace_row *row =
        ring->event != NULL ? find_row(all, node, TRACE_ROW_EVENT, ring->event) : NULL;

    return (struct account){ring->is_first ? node->counters : NULL,
                            row != NULL ? &row->event : NULL};
}

void account_add(struct account account, uint64_t weight, uint64_t samples)
{
    if (account.counters != NULL)
        account.counters->self += (int64_t)weight;
    if (account.values != NULL) {
        account.values->count += weight;
        account.values->samples += samples;
    }
}

void event_rings_note_read(const struct event_rings *all)
{
    uint64_t read = 0;

    EVENT_RINGS_EACH(ring, all)
        read += ring->records.read;
    hot.samples_read = read;
}

void event_rings_finish(struct event_rings *all, uint64_t cpu_ns)
{
    EVENT_RINGS_EACH(ring, all) {
        if (ring->overflowed.counters != NULL || ring->overflowed.values != NULL)
            store_note_loss(TRACE_LOSS_SAMPLES, 0);
        if (!takes_turns(ring) || ring != first_of_event(all, ring))
            continue;
        event_rings_note_turns(all, ring);
        // An event that gets no counter any more is not heard of again.
        if (cpu_ns > ring->enabled_ns + LONGEST_STALE_NS)
            ring->totals->missed_ns += cpu_ns - ring->enabled_ns;
    }
}

void event_rings_close(struct event_rings *all)
{
    EVENT_RINGS_EACH(ring, all)
        perf_ring_close(&ring->records);
    arena_release(&all->arena);
    *all = (struct event_rings){0};
}
