#include "runtime/process/thread_watch.h"

#include <string.h>
#include <sys/mman.h>

#include "runtime/os/clock.h"
#include "runtime/os/identity.h"
#include "runtime/os/memory.h"
#include "runtime/settings/settings.h"

enum {
    BUCKETS = 256,
    ENTRIES_IN_BLOCK = 512,
    GREATEST_HZ = 1000, // most threads that have hooks reach one before the first tick
};

// A thread that is watched, or that records and so must not be watched again.
struct entry {
    struct thread_routine routine; // comes first
    struct entry *next;
    int tid;
    int timer; // its id plus one, or 0
    struct watch_start start;
};

// A forked child inherits no timer, and must not delete its own by these ids. So the kernel wipes
// this. The pool of arenas is not used: it is mended after a fork only once the child has a trace.
static struct table {
    _Alignas(ARCH_LARGEST_PAGE) struct lock lock;
    struct entry *buckets[BUCKETS], *spare;
    struct entry *block; // `unused` entries remain at its start
    unsigned unused, swept;
} table;

static timer_handler *on_tick;
static bool is_on;

void thread_watch_prepare(timer_handler *handler)
{
    on_tick = handler;
    SYSTEM(madvise, &table, sizeof table, MADV_WIPEONFORK);
}

bool thread_watch_is_on(void)
{
    return __atomic_load_n(&is_on, __ATOMIC_RELAXED);
}

static struct entry *take_entry(void)
{
    struct entry *entry = table.spare;

    if (entry != NULL) {
        table.spare = entry->next;
        return memset(entry, 0, sizeof *entry);
    }
    if (table.unused == 0 && (table.block = memory_map(ENTRIES_IN_BLOCK * sizeof *entry)) != NULL)
        table.unused = ENTRIES_IN_BLOCK;
    return table.unused != 0 ? &table.block[--table.unused] : NULL;
}

static void give_back(struct entry *entry)
{
    cpu_timer_stop(&entry->timer);
    entry->next = table.spare;
    table.spare = entry;
}

// A timer outlives its thread, and counts toward the user's limit on pending signals.
static void sweep_bucket(void)
{
    for (struct entry **link = &table.buckets[table.swept++ % BUCKETS]; *link != NULL;) {
        struct entry *entry = *link;

        if (system_thread_is_gone(entry->tid)) {
            *link = entry->next;
            give_back(entry);
        } else {
            link = &entry->next;
        }
    }
}

static struct entry *find(int tid)
{
    struct entry *entry = table.buckets[(unsigned)tid % BUCKETS];

    while (entry != NULL && entry->tid != tid)
        entry = entry->next;
    return entry;
}

static struct entry *find_or_add(int tid)
{
    struct entry *entry = find(tid), **bucket = &table.buckets[(unsigned)tid % BUCKETS];

    if (entry != NULL)
        return entry;
    sweep_bucket();
    if ((entry = take_entry()) == NULL)
        return NULL;
    entry->tid = tid;
    entry->next = *bucket;
    return *bucket = entry;
}

static void watch(int tid, uint64_t cpu_ns)
{
    struct entry *entry = find_or_add(tid);

    if (entry == NULL)
        return;
    cpu_timer_stop(&entry->timer);
    entry->start = (struct watch_start){clock_read_ns(CLOCK_MONOTONIC), cpu_ns};
    entry->timer = cpu_timer_start(
        tid, settings.sample_hz < GREATEST_HZ ? settings.sample_hz : GREATEST_HZ, on_tick);
}

// A thread that libc did not start, as some of Go's, has no storage of the runtime's that a handler
// could use. libc gives each of its own a list of robust mutexes.
static bool is_libcs(int tid)
{
    void *list = NULL;
    size_t size;

    return SYSTEM(get_robust_list, tid, &list, &size) == 0 && list != NULL;
}

static void watch_if_new(uint64_t tid, void *unused)
{
    (void)unused;
    if (find((int)tid) == NULL && is_libcs((int)tid))
        watch((int)tid, clock_thread_cpu_ns((int)tid));
}

void thread_watch_search(void)
{
    lock_acquire(&table.lock);
    if (thread_watch_is_on())
        identity_each_thread(watch_if_new, NULL);
    lock_release(&table.lock);
}

void thread_watch_begin(void)
{
    int tid = identity_thread_id();

    if (__atomic_exchange_n(&is_on, true, __ATOMIC_RELAXED))
        return;
    lock_acquire(&table.lock);
    if (find(tid) == NULL)
        watch(tid, clock_thread_cpu_ns(tid));
    lock_release(&table.lock);
    thread_watch_search();
}

void thread_watch_stop(void)
{
    if (!thread_watch_is_on())
        return;
    lock_acquire(&table.lock);
    __atomic_store_n(&is_on, false, __ATOMIC_RELAXED);
    for (size_t i = 0; i < BUCKETS; i++) {
        for (struct entry *entry; (entry = table.buckets[i]) != NULL; give_back(entry))
            table.buckets[i] = entry->next;
    }
    lock_release(&table.lock);
}

struct thread_routine *thread_watch_expect(struct thread_routine routine)
{
    lock_acquire(&table.lock);
    struct entry *entry = take_entry();

    lock_release(&table.lock);
    if (entry == NULL)
        return NULL;
    entry->routine = routine;
    return &entry->routine;
}

struct thread_routine thread_watch_arrive(struct thread_routine *expected)
{
    struct thread_routine routine = *expected;

    lock_acquire(&table.lock);
    give_back((struct entry *)expected);
    if (thread_watch_is_on())
        watch(identity_thread_id(), 0);
    lock_release(&table.lock);
    return routine;
}

void thread_watch_cancel(struct thread_routine *expected)
{
    lock_acquire(&table.lock);
    give_back((struct entry *)expected);
    lock_release(&table.lock);
}

struct watch_start thread_watch_release(void)
{
    struct watch_start start = {0};
    int tid = identity_thread_id();

    lock_acquire(&table.lock);
    struct entry *entry = thread_watch_is_on() ? find_or_add(tid) : find(tid);

    if (entry != NULL) {
        start = entry->start;
        entry->start = (struct watch_start){0};
        cpu_timer_stop(&entry->timer);
    }
    lock_release(&table.lock);
    return start;
}

void thread_watch_note_fork(bool in_any_case)
{
    if (!thread_watch_is_on() && !in_any_case)
        return;
    struct signal_state signals = signals_block_briefly();

    memset(&table, 0, offsetof(struct table, swept)); // a kernel before 4.14 does not wipe
    watch(identity_thread_id(), 0);
    signals_restore(signals);
}
