#include "runtime/process/other_threads.h"

#include "runtime/record/records.h"
#include "runtime/store/store.h"
#include "trace_control.h"

enum {
    THREAD_NUMBER = INT32_MAX,
    // Less may be only what the known threads have used since their clocks were read.
    LEAST_SHOWN_NS = 20000000,
    WORK_BETWEEN_READINGS = 100, // one takes time for every thread there is
};

static struct others {
    struct lock lock;
    int64_t known_ns;
    int64_t read_ns; // the process's clock less `known_ns`, at the latest reading
    uint64_t read_pause, next_reading;
    int64_t cpu_ns;
    struct trace_thread *segment;
} others;

void other_threads_start_process(void)
{
    others = (struct others){0};
}

void other_threads_leave_out(int64_t cpu_ns)
{
    __atomic_fetch_add(&others.known_ns, cpu_ns, __ATOMIC_RELAXED);
}

static void show(uint64_t now)
{
    struct trace_thread contents = {
        .segment = {.type = TRACE_SEGMENT_THREAD, .thread = THREAD_NUMBER},
        .flags = TRACE_THREAD_ENDED,
        .name = "[no hooks]",
        .start_ticks = now,
        .last_ticks = now,
        .outside = NO_CALLS,
        .dropped = NO_CALLS,
    };

    if (others.segment == NULL && others.cpu_ns >= LEAST_SHOWN_NS)
        others.segment = store_append(&contents.segment, sizeof contents, sizeof contents);
    if (others.segment != NULL)
        others.segment->cpu_ns = others.cpu_ns > 0 ? (uint64_t)others.cpu_ns : 0;
}

static void take_reading(uint64_t pause, uint64_t now)
{
    int64_t in_all = (int64_t)clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    int64_t unknown = in_all - __atomic_load_n(&others.known_ns, __ATOMIC_RELAXED);

    if (in_all == 0)
        return;
    if (others.next_reading != 0 && pause == others.read_pause && !trace_is_paused(pause))
        others.cpu_ns += unknown - others.read_ns;
    others.read_ns = unknown;
    others.read_pause = pause;
    others.next_reading = now + WORK_BETWEEN_READINGS * (clock_now() - now);
    show(now);
}

void other_threads_refresh(bool is_urgent)
{
    if (!calls_are_pairs() || settings.outside_sampler != OUTSIDE_NOTHING)
        return;
    lock_acquire(&others.lock);
    uint64_t pause = __atomic_load_n(&store_first_page.control.pause, __ATOMIC_SEQ_CST);
    uint64_t now = clock_now();

    if (is_urgent || now >= others.next_reading || pause != others.read_pause)
        take_reading(pause, now);
    lock_release(&others.lock);
}
