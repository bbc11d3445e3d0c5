#include "runtime/process/other_threads.h"

#include "runtime/record/records.h"
#include "runtime/store/store.h"
#include "trace_control.h"

enum {
    // Less may be only what the known threads have used since their clocks were read.
    LEAST_SHOWN_NS = 20000000,
    LEAST_GROWTH_NS = 5000000,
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

void other_threads_start_process(uint64_t cpu_ns)
{
    others = (struct others){.read_ns = (int64_t)cpu_ns};
}

void other_threads_leave_out(int64_t cpu_ns)
{
    __atomic_fetch_add(&others.known_ns, cpu_ns, __ATOMIC_RELAXED);
}

// The sampler outside sees every thread for itself.
static bool is_shown(void)
{
    return calls_are_pairs() ? settings.outside_sampler == OUTSIDE_NOTHING
                             : settings.timing != TRACE_TIMING_NONE && settings.event == NULL;
}

static void show(uint64_t now)
{
    struct trace_thread contents = {
        .segment = {.type = TRACE_SEGMENT_THREAD, .thread = TRACE_THREAD_OF_THE_REST},
        .flags = TRACE_THREAD_ENDED,
        .name = "[no hooks]",
        .start_ticks = now,
        .last_ticks = now,
        .outside = NO_CALLS,
        .dropped = NO_CALLS,
    };

    if (others.segment == NULL && others.cpu_ns >= LEAST_SHOWN_NS && is_shown())
        others.segment = store_append(&contents.segment, sizeof contents, sizeof contents);
    if (others.segment != NULL)
        others.segment->cpu_ns = others.cpu_ns > 0 ? (uint64_t)others.cpu_ns : 0;
}

// As of the last reading, if the clock cannot be read.
static int64_t read_unknown(void)
{
    int64_t in_all = (int64_t)clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);

    return in_all != 0 ? in_all - __atomic_load_n(&others.known_ns, __ATOMIC_RELAXED)
                       : others.read_ns;
}

static uint64_t read_pause(void)
{
    return __atomic_load_n(&store_first_page.control.pause, __ATOMIC_SEQ_CST);
}

static void rest_after(uint64_t began)
{
    __atomic_store_n(&others.next_reading, began + WORK_BETWEEN_READINGS * (clock_now() - began),
                     __ATOMIC_RELAXED);
}

bool other_threads_may_have_run(void)
{
    uint64_t now = clock_now();

    if (read_pause() != __atomic_load_n(&others.read_pause, __ATOMIC_RELAXED))
        return true;
    if (now < __atomic_load_n(&others.next_reading, __ATOMIC_RELAXED))
        return false;
    lock_acquire(&others.lock);
    int64_t change = now >= others.next_reading ? read_unknown() - others.read_ns : 0;

    if (change != 0)
        rest_after(now);
    lock_release(&others.lock);
    return change >= LEAST_GROWTH_NS || change <= -LEAST_GROWTH_NS;
}

bool other_threads_refresh(uint64_t began)
{
    lock_acquire(&others.lock);
    uint64_t pause = read_pause();
    int64_t unknown = read_unknown(), growth = unknown - others.read_ns;

    if (pause == others.read_pause && !trace_is_paused(pause))
        others.cpu_ns += growth;
    others.read_ns = unknown;
    __atomic_store_n(&others.read_pause, pause, __ATOMIC_RELAXED);
    show(began);
    rest_after(began);
    lock_release(&others.lock);
    return growth >= LEAST_GROWTH_NS;
}
