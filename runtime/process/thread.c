#include "runtime/process/thread.h"

#include <stddef.h>
#include <string.h>

#include "runtime/measure/invitation.h"
#include "runtime/os/identity.h"
#include "runtime/os/system.h"
#include "runtime/os/usage.h"
#include "runtime/process/other_threads.h"
#include "runtime/process/thread_watch.h"
#include "runtime/settings/settings.h"
#include "runtime/store/store.h"

// More than one, so that threads are freed faster than they are made.
enum { CHECKED_BY_EACH_NEW_THREAD = 3 };
enum { SILENCE_MICROSECONDS = 4000, LOOKED_AT_IN_TURN = 8 };

// The CPU time that a thread takes to start and to end, beyond the reach of any hook.
enum { THREAD_UPKEEP_NS = 200000 };

enum {
    // Threads are kept apart until both so many have ended, and those have made so many records.
    THREADS_APART = 64,
    RECORDS_APART = 16384,
    MOST_KEPT = 1024,
};

// A queue of the threads that are not known to be gone. Its lock also covers their seals.
static struct registry {
    struct lock lock;
    struct thread *first, *last;
    uint32_t last_number;
} registry;

// A program whose threads come and go must not grow its trace by each one's call paths. So once
// many have ended, a new thread takes over the records of an ended one that started in the same
// function. It still gets a segment of its own, for its name and its times.
static struct finished { // under the registry's lock
    uint64_t threads, records;
    struct thread *kept;
    unsigned kept_count;
} finished;

void threads_start_process(void)
{
    registry = (struct registry){0};
    finished = (struct finished){0};
}

static void enqueue(struct thread *thread)
{
    thread->next = NULL;
    *(registry.first != NULL ? &registry.last->next : &registry.first) = thread;
    registry.last = thread;
}

static void seal(struct thread *thread, bool ended)
{
    struct trace_thread *segment = thread->segment;

    if (segment->seal != 0)
        return;
    segment->flags |= ended ? TRACE_THREAD_ENDED : 0;
    uint64_t hash = batches_hash(&thread->records.batches, trace_payload_hash(&segment->segment));

    __atomic_store_n(&segment->seal, trace_seal(hash), __ATOMIC_RELEASE);
}

static void drop_stack(struct stack **stack)
{
    if (*stack != NULL && !(*stack)->is_explicit)
        stack_destroy(*stack);
    *stack = NULL;
}

// Returns whether the thread is kept. A timeline's events name one thread's records.
static bool keep_for_reuse(struct thread *thread)
{
    finished.records += thread->segment->record_count;
    if (thread->is_retired || ++finished.threads <= THREADS_APART ||
        finished.records <= RECORDS_APART || finished.kept_count == MOST_KEPT ||
        settings.timeline.wanted)
        return false;
    thread->next = finished.kept;
    finished.kept = thread;
    finished.kept_count++;
    return true;
}

// A kept thread, with all that is not to be taken over set to zero; or NULL.
static struct thread *take_kept(uintptr_t first_function)
{
    struct thread **link = &finished.kept;

    while (*link != NULL && (*link)->first_function != first_function)
        link = &(*link)->next;
    struct thread *thread = *link;

    if (thread == NULL)
        return NULL;
    *link = thread->next;
    finished.kept_count--;
    return memset(thread, 0, offsetof(struct thread, arena));
}

static void release(struct thread *thread)
{
    counter_tables_release(&thread->pairs.tables);
    watcher_release(&thread->watcher);
    arena_release(&thread->arena);
}

// TLS destructors and libc call instrumented code until a thread's last instruction, so only the
// kernel can say when its memory is free. Fibers that last ran on it may need it longer still.
static bool try_to_free(struct thread *thread)
{
    thread->is_gone = thread->is_gone || system_thread_is_gone((int)thread->segment->tid);
    if (!thread->is_gone)
        return false;
    seal(thread, true);
    sampler_stop(&thread->sampler);
    timeline_release(&thread->timeline);
    light_calls_release(&thread->light_calls, &thread->watcher);
    drop_stack(&thread->stack);
    drop_stack(&thread->own);
    drop_stack(&thread->spare);
    if (__atomic_load_n(&thread->home.stacks, __ATOMIC_ACQUIRE) != 0)
        return false;
    if (!keep_for_reuse(thread))
        release(thread);
    return true;
}

// Returns the new thread's number, and in `*ended` one whose records it is to take over, or NULL.
static uint32_t make_room(uintptr_t first_function, struct thread **ended)
{
    lock_acquire(&registry.lock);
    for (uint32_t i = 0; i < CHECKED_BY_EACH_NEW_THREAD && registry.first != NULL; i++) {
        struct thread *thread = registry.first;

        registry.first = thread->next;
        if (!try_to_free(thread))
            enqueue(thread);
    }
    uint32_t number = ++registry.last_number;

    *ended = take_kept(first_function);
    lock_release(&registry.lock);
    return number;
}

static struct thread *create(unsigned generation, uintptr_t first_function)
{
    struct arena arena = {0};
    struct thread *thread = arena_allocate(&arena, sizeof *thread);

    if (thread == NULL)
        return NULL;
    thread->arena = arena;
    thread->slow_path_stack = arena_allocate(&thread->arena, SLOW_PATH_STACK_SIZE);
    thread->generation = generation;
    thread->first_function = first_function;
    thread->home.records = &thread->records;
    pairs_start(&thread->pairs, &thread->records, &thread->sites);
    return thread;
}

// The records are about to change, so the seal of the thread that had them must not cover them.
static void hand_over(struct trace_thread *ended)
{
    __atomic_store_n(&ended->seal, 0, __ATOMIC_SEQ_CST);
    ended->flags |= TRACE_THREAD_TAKEN_OVER;
    __atomic_store_n(&ended->seal, trace_seal(trace_payload_hash(&ended->segment)),
                     __ATOMIC_SEQ_CST);
}

// Where a thread's figures begin, by the trace's clock and by its own.
struct beginning {
    uint64_t ticks, cpu_ns;
};

// At the fork, or when it came to be watched; unless a pause may lie in between.
static struct beginning find_beginning(uint64_t forked_at)
{
    struct watch_start watched = thread_watch_release();

    if (forked_at != 0)
        return (struct beginning){forked_at, 0};
    if (watched.ns != 0 &&
        __atomic_load_n(&store_first_page.control.pause, __ATOMIC_SEQ_CST) == 0) {
        uint64_t ticks = clock_ticks_at(watched.ns), first = store_first_page.header.start_ticks;

        return (struct beginning){ticks > first ? ticks : first, watched.cpu_ns};
    }
    return (struct beginning){clock_now(), usage_thread_cpu_ns()};
}

// Returns false with the loss noted.
static bool equip(struct thread *thread, uint32_t number, struct beginning beginning)
{
    struct trace_thread contents = {
        .segment = {.type = TRACE_SEGMENT_THREAD, .thread = number},
        .flags = thread->paused_itself ? TRACE_THREAD_PAUSED : 0,
        .tid = (uint32_t)identity_thread_id(),
        .start_ticks = beginning.ticks,
        .last_ticks = beginning.ticks,
        .cpu_at_start = beginning.cpu_ns,
        .outside = NO_CALLS,
        .dropped = NO_CALLS,
    };
    struct trace_thread *ended = thread->segment;

    if (ended != NULL) {
        hand_over(ended);
        contents.took_over = ended->segment.thread;
        contents.record_count = ended->record_count;
    }
    thread->segment = store_append(&contents.segment, sizeof contents, sizeof contents);
    if (thread->segment == NULL)
        return false;
    if (thread->stack == NULL)
        thread->stack = stack_create();
    if (ended != NULL)
        records_move(&thread->records, thread->segment);
    if (ended != NULL && ended->dropped.calls != 0) // they point to that counter
        counter_tables_release(&thread->pairs.tables);
    if (thread->stack != NULL &&
        (ended != NULL || records_start(&thread->records, &thread->arena, thread->segment)))
        return true;
    store_note_loss(TRACE_LOSS_MEMORY, 0);
    return false;
}

struct thread *thread_attach(unsigned generation, struct thread *before_fork, uint64_t forked_at,
                             uintptr_t first_function)
{
    struct thread *thread;
    uint32_t number = make_room(first_function, &thread);

    invitation_send();
    if (settings.timing == TRACE_TIMING_SAMPLES ||
        (calls_are_pairs() && settings.outside_sampler != OUTSIDE_ALL_TIME))
        thread_watch_begin();
    hot.timeline = NULL; // this and the next two: the parent's, after a fork
    hot.watcher = NULL;
    hot.watched_sp = 0;
    if (thread == NULL && (thread = create(generation, first_function)) == NULL) {
        store_note_loss(TRACE_LOSS_MEMORY, 0);
        return NULL;
    }
    if (before_fork != NULL) {
        stack_suspend(before_fork->stack, false);
        thread->stack = before_fork->stack;
        thread->own = before_fork->own;
        thread->names_fibers = before_fork->names_fibers;
        thread->paused = before_fork->paused;
        thread->paused_itself = before_fork->paused_itself;
    }
    if (!equip(thread, number, find_beginning(before_fork != NULL ? forked_at : 0))) {
        drop_stack(&thread->stack);
        release(thread);
        return NULL;
    }
    if (thread->paused_itself) // as it was in the parent
        invitation_log_pause((struct trace_pause_change){.after = 1, .tid = thread->segment->tid});
    other_threads_leave_out(THREAD_UPKEEP_NS);
    hot.live = thread->segment;
    hot.known_targets = thread->known_targets;
    stack_resume(thread->stack, &thread->home, false);
    if (before_fork != NULL && calls_are_timed())
        stack_disown_calls(thread->stack, thread->paused);
    timeline_start(&thread->timeline, number);
    if (settings.watch.size != 0)
        watcher_start(&thread->watcher, &thread->arena);
    fencing_start(&thread->fencing);
    waiting_start(&thread->waiting, &thread->records.batches);
    identity_thread_name(0, 0, thread->segment->name);

    lock_acquire(&registry.lock);
    enqueue(thread);
    lock_release(&registry.lock);
    return thread;
}

void thread_count_watched_calls(struct thread *thread)
{
    watcher_count(&thread->watcher,
                  calls_are_pairs() ? thread->light_calls.chunks : thread->timeline.chunks);
}

// `tid` is 0 for the calling thread.
static void note_cpu_time(struct trace_thread *segment, int tid)
{
    uint64_t cpu = tid == 0 ? usage_thread_cpu_ns() : clock_thread_cpu_ns(tid);

    if (cpu > segment->cpu_at_start) {
        uint64_t used = cpu - segment->cpu_at_start;

        other_threads_leave_out(
            (int64_t)(used - __atomic_exchange_n(&segment->cpu_ns, used, __ATOMIC_RELAXED)));
        __atomic_store_n(&segment->cpu_read_ticks, clock_now(), __ATOMIC_RELAXED);
    }
}

static void describe(struct thread *thread, int tid)
{
    note_cpu_time(thread->segment, tid);
    identity_thread_name(0, (uint32_t)tid, thread->segment->name);
}

// A known thread whose clock was read long ago must not pass for an unknown one. But where samples
// wait for a hook, the thread's clock must too: readers tell late samples by it.
static void look_for_others(void)
{
    uint64_t began = clock_now();
    bool are_all_read = true;

    lock_acquire(&registry.lock);
    for (struct thread *thread = registry.first; thread != NULL; thread = thread->next) {
        if (__atomic_load_n(&thread->segment->seal, __ATOMIC_ACQUIRE) != 0)
            continue;
        if (settings.timing == TRACE_TIMING_SAMPLES &&
            !(__atomic_load_n(&thread->sampler.light.id, __ATOMIC_RELAXED)))
            are_all_read = false;
        else
            note_cpu_time(thread->segment, (int)thread->segment->tid);
    }
    lock_release(&registry.lock);
    if (are_all_read && other_threads_refresh(began))
        thread_watch_search();
}

void thread_describe(struct thread *thread)
{
    if ((uint32_t)identity_thread_id() != thread->segment->tid)
        return; // a vfork child, in the thread's place
    describe(thread, 0);
    if (other_threads_may_have_run())
        look_for_others();
}

void thread_seal(struct thread *thread, bool ended)
{
    lock_acquire(&registry.lock);
    seal(thread, ended);
    lock_release(&registry.lock);
}

void thread_unseal(struct thread *thread)
{
    if (thread->segment->seal != 0)
        __atomic_store_n(&thread->segment->seal, 0, __ATOMIC_SEQ_CST);
}

void threads_describe_others(const struct thread *self)
{
    lock_acquire(&registry.lock);
    for (struct thread *thread = registry.first; thread != NULL; thread = thread->next) {
        int tid = (int)thread->segment->tid;

        if (thread == self || __atomic_load_n(&thread->segment->seal, __ATOMIC_ACQUIRE) != 0)
            continue;
        if (system_thread_is_gone(tid))
            seal(thread, true);
        else
            describe(thread, tid);
    }
    bool has_threads = registry.last_number != 0; // a launcher has none, and nothing to report

    lock_release(&registry.lock);
    if (has_threads)
        other_threads_refresh(clock_now());
}

void threads_retire(void)
{
    lock_acquire(&registry.lock);
    for (struct thread *thread = registry.first; thread != NULL; thread = thread->next) {
        sampler_stop(&thread->sampler);
        seal(thread, true);
        thread->is_retired = true;
    }
    for (struct thread *thread; (thread = finished.kept) != NULL; release(thread))
        finished.kept = thread->next;
    finished = (struct finished){0};
    lock_release(&registry.lock);
}

void threads_look_at_silent(void)
{
    static uint64_t due;
    uint64_t seen = __atomic_load_n(&due, __ATOMIC_RELAXED), now = clock_now();
    uint64_t silence = clock_ticks_in(SILENCE_MICROSECONDS);

    if (now < seen || !__atomic_compare_exchange_n(&due, &seen, now + silence, false,
                                                   __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        return;
    lock_acquire(&registry.lock);
    const struct thread *last = registry.last, *before = NULL;

    for (int i = 0; i < LOOKED_AT_IN_TURN && before != last; i++) {
        struct thread *thread = registry.first;
        struct trace_thread *segment = thread->segment;

        registry.first = thread->next;
        enqueue(thread);
        if (__atomic_load_n(&segment->seal, __ATOMIC_ACQUIRE) == 0 &&
            __atomic_load_n(&segment->cpu_read_ticks, __ATOMIC_RELAXED) + silence < now)
            note_cpu_time(segment, (int)segment->tid);
        before = thread;
    }
    lock_release(&registry.lock);
}

void thread_change_stack(struct thread *thread, struct stack *next)
{
    bool in_pause = thread->paused && calls_are_timed();

    stack_suspend(thread->stack, in_pause);
    thread->stack = next;
    stack_resume(next, &thread->home, in_pause);
}

struct ticket thread_switch(struct thread *thread, struct stack *next, bool awaited)
{
    struct stack *left = thread->stack;
    struct ticket ticket = {0};
    bool is_empty = frame_is_root(hot.top) && left->named.count == 0;

    if (next == NULL) {
        if (is_empty)
            return ticket;
        next = thread->spare != NULL ? thread->spare : stack_create();
        thread->spare = NULL;
    }
    if (next == NULL) {
        store_note_loss(TRACE_LOSS_MEMORY, 0);
        return ticket;
    }
    thread_change_stack(thread, next);
    if (!is_empty)
        ticket = suspended_stacks_add(left, awaited);
    else if (thread->spare == NULL)
        thread->spare = left;
    else
        stack_destroy(left);
    return ticket;
}
