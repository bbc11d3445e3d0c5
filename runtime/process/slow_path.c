#include "runtime/process/slow_path.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "runtime/hot/probe.h"
#include "runtime/os/seccomp.h"
#include "runtime/os/vectors.h"
#include "runtime/process/foreign_tasks.h"
#include "runtime/process/pause.h"
#include "runtime/process/process.h"
#include "runtime/process/repair.h"
#include "runtime/process/tail_calls.h"
#include "runtime/settings/settings.h"
#include "runtime/store/live_control.h"
#include "runtime/store/store.h"

enum {
    REFRESH_MICROSECONDS = 2000,
    FIRST_REFRESH_MICROSECONDS = 250,
    MOST_STACK_USED = 3584,
    KEYS_THAT_NEED_NO_MALLOC = 32, // in glibc's pthread_setspecific
};

bool visit_is_possible(void)
{
    return !hot.inside && !__atomic_load_n(&process.is_stopped, __ATOMIC_RELAXED) &&
           (!epoch_has_begun() || process.recording) && !foreign_task_is_calling();
}

bool visit_has_room(void)
{
    stack_t stack = {0};

    SYSTEM(sigaltstack, NULL, &stack);
    return !(stack.ss_flags & SS_ONSTACK) ||
           (uintptr_t)&stack - (uintptr_t)stack.ss_sp >= MOST_STACK_USED;
}

static void shield(struct visit *visit, struct signal_state signals)
{
    visit->signals = signals;
    visit->saved_errno = errno;
    visit->key = hot.key;
    hot.key = 0;
    hot.inside = true;
    hot.thread_pointer = arch_thread_pointer();
    hot.guard = HOT_GUARD_VALUE;
}

void visit_shield(struct visit *visit)
{
    shield(visit, signals_block());
}

void visit_unshield(const struct visit *visit)
{
    hot.inside = false;
    hot.key = visit->key;
    errno = visit->saved_errno;
    signals_restore(visit->signals);
}

static void on_thread_end(void *unused)
{
    struct visit visit;

    (void)unused;
    if (!visit_try(&visit))
        return;
    sampler_finish(&visit.thread->sampler);
    stack_close_above(&visit.thread->stack->root);
    thread_describe(visit.thread);
    visit_end_sealed(&visit, true);
}

// Without a key, a thread's end is noticed only when a later thread finds it gone.
static void watch_for_end(struct thread *thread)
{
    enum { NONE, CREATING, READY };
    static int state;
    static pthread_key_t key;
    int seen = NONE;

    if (__atomic_compare_exchange_n(&state, &seen, CREATING, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_ACQUIRE) &&
        pthread_key_create(&key, on_thread_end) == 0)
        __atomic_store_n(&state, seen = READY, __ATOMIC_RELEASE);
    if (seen == READY && key < KEYS_THAT_NEED_NO_MALLOC)
        pthread_setspecific(key, thread);
}

static void take_sample(struct visit *visit, const void *interrupted)
{
    sampler_take(&visit->thread->sampler, *(const struct registers *)interrupted);
    visit_refresh(visit, NULL);
}

__attribute__((noinline)) static void visit_for_sample(struct registers interrupted)
{
    if (hot.thread != NULL && visit_is_possible())
        visit_aside(0, 0, take_sample, &interrupted);
}

static void on_timer(struct registers interrupted)
{
    if (hot_is_intact())
        visit_for_sample(interrupted);
}

static struct thread *attach(uintptr_t first_function)
{
    seccomp_note_thread();
    hot.thread = thread_attach(process.generation, hot.thread, process.forked_at, first_function);
    hot.skip_below = hot.thread != NULL ? 0 : UINTPTR_MAX;
    if (hot.thread == NULL)
        return NULL;
    pause_note_time(hot.live->last_ticks);
    watch_for_end(hot.thread);
    sampler_start(&hot.thread->sampler, &hot.thread->records, &hot.thread->sites, on_timer);
    bool has_costs = calibration_inherit(&hot.thread->calibration);

    hot.deadline = has_costs ? clock_now() + clock_ticks_in(FIRST_REFRESH_MICROSECONDS) : 0;
    return hot.thread;
}

// Returns the state of the gate, or 0 while addresses may change their meaning.
static uint64_t catch_up(struct thread *thread)
{
    uint64_t seen = hot_gate();

    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    bool unloading = __atomic_load_n(&unloads.under_way, __ATOMIC_SEQ_CST) > 0;
    uint64_t unload_count = __atomic_load_n(&unloads.count, __ATOMIC_SEQ_CST);

    if (unloading || unload_count != thread->unloads_seen) {
        thread->unloads_seen = unload_count;
        node_map_disarm_libraries(&thread->records.map);
        memset(&thread->sites, 0, sizeof thread->sites);
        memset(thread->known_targets, 0, sizeof thread->known_targets);
    }
    throttle_catch_up(&thread->throttle, &thread->records);
    return unloading ? 0 : seen;
}

static uint64_t key_for(const struct visit *visit)
{
    if (visit->gate == 0)
        return 0;
    if (visit->thread->paused)
        return visit->gate ^ MODE_PAUSED;
    if (!calls_are_timed())
        return visit->gate ^ MODE_COUNTING;
    if (clock_kind == TRACE_CLOCK_MONOTONIC)
        return visit->gate ^ (hot.timeline != NULL ? MODE_SELECTIVE : MODE_MONOTONIC);
    if (hot.timeline != NULL)
        return visit->gate ^ timeline_mode();
    return visit->gate ^ (settings.filtered ? MODE_FILTERED : MODE_COUNTER);
}

static uint64_t time_of_arrival(void)
{
    arch_fence();
    return hot.thread != NULL ? clock_now() : 0;
}

// All of visit_begin that comes after the shield. `caller` is on the program's stack.
static struct thread *prepare(struct visit *visit, int64_t cost, const struct caller *caller)
{
    if (!epoch_has_begun())
        process_start();
    if (process.recording && !store_is_usable()) {
        process.recording = false;
        epoch_advance();
    }
    struct thread *thread = process.recording ? hot.thread : NULL;

    if (process.recording && (thread == NULL || thread->generation != process.generation))
        thread = attach(visit->function);
    visit->thread = thread;
    visit->key = 0;
    if (thread == NULL)
        return NULL;
    thread_unseal(thread);
    visit->gate = catch_up(thread);
    tail_settle(thread->stack);
    // A vfork child's calls never return. The time since it left is its parent's.
    if (thread->lent_stack)
        repair_for_caller(thread, caller);
    thread->lent_stack = false;
    visit->began = visit->began > hot.live->last_ticks ? visit->began : hot.live->last_ticks;
    struct gap gap = pause_catch_up(thread, visit->began);

    if (gap.began_paused && calls_are_timed() && (!thread->paused || gap.length > gap.paused))
        stack_end_pause(thread->stack);

    if (!calls_are_timed())
        sampler_collect(&thread->sampler);
    else if (visit->began > hot.live->last_ticks)
        hot_charge(hot.top->node->counters, visit->began, gap.began_paused ? 0 : cost);
    waiting_after_gap(&thread->waiting, gap, visit->began);
    if (gap.changes_pause && thread->paused && calls_are_timed())
        stack_begin_pause();
    timeline_begin_visit(&thread->stack->root, thread->paused);
    return thread;
}

__attribute__((noinline)) struct thread *visit_begin(struct visit *visit, int64_t cost)
{
    visit->began = time_of_arrival();
    visit->function = 0;
    visit_shield(visit);
    if (prepare(visit, cost, &CALLER()) == NULL)
        visit_unshield(visit);
    return visit->thread;
}

void visit_refresh(struct visit *visit, hook_exercise *exercise)
{
    struct calibration *calibration = &visit->thread->calibration;

    if (exercise != NULL && calibration->exercise == NULL && hot.exit_cost == 0)
        hot.deadline = 0;
    calibration->exercise = exercise != NULL ? exercise : calibration->exercise;
    if (visit->thread->paused || (hot.deadline != 0 && visit->began <= hot.deadline))
        return;
    if (visit->gate != 0 && calls_are_timed() && calibration->exercise != NULL) {
        node_map_publish(&visit->thread->records.map);
        hot.key = key_for(visit);
        fencing_decide(&visit->thread->fencing);
        calibration_run(calibration);
        fencing_begin_timing();
        hot.key = 0;
    }
    if (calls_are_timed())
        threads_look_at_silent();
    thread_describe(visit->thread);
    store_refresh();
    probes_refresh();
    steering_snapshot_if_due(settings.snapshot_interval_ns, &hot.live->last_ticks);
    timeline_catch_up();
    timeline_note_usage(false);
    if (settings.throttle && throttle_review(&visit->thread->throttle, &visit->thread->records))
        epoch_advance();
    hot.deadline = clock_now() + clock_ticks_in(REFRESH_MICROSECONDS);
}

static void leave_out_visit(const struct visit *visit)
{
    hot.live->current = hot.top->node->id;
    timeline_make_room();
    uint64_t now = clock_now();

    waiting_after_visit(&visit->thread->waiting, visit->thread->paused, visit->began, now);
    if (visit->thread->paused && now > visit->began)
        pause_add_ticks(now - visit->began);
    pause_note_time(now);
    timeline_end_visit();
}

// All of visit_end that comes before the shield is lifted.
static void conclude(struct visit *visit)
{
    node_map_publish(&visit->thread->records.map);
    sampler_discard(&visit->thread->sampler);
    leave_out_visit(visit);
    visit->key_if_settled = hot.skip_below == 0 ? key_for(visit) : 0;
    visit->key = timeline_wants_next_hook() || tail_is_undecided() ? 0 : visit->key_if_settled;
}

static void return_to_program(const struct visit *visit)
{
    visit_unshield(visit);
    if (mode_is_timed(hot_gate() ^
                      visit->key_if_settled)) // a handler that was let in may have forked
        waiting_after_unblocking(&visit->thread->waiting);
}

void visit_end(struct visit *visit)
{
    conclude(visit);
    return_to_program(visit);
}

struct aside {
    struct visit visit;
    int64_t cost;
    struct caller caller;
    visit_work *work;
    const void *context;
};

static void run_aside(void *context)
{
    struct aside *aside = context;

    if (prepare(&aside->visit, aside->cost, &aside->caller) == NULL)
        return;
    aside->work(&aside->visit, aside->context);
    conclude(&aside->visit);
}

static void run_aside_keeping_vectors(void *aside)
{
    vectors_keep_around(run_aside, aside);
}

// Until a thread has its own stack it borrows one, unless its process has not started either: the
// pool may then be in a parent's hands.
__attribute__((noinline)) bool visit_aside(int64_t cost, uintptr_t function, visit_work *work,
                                           const void *context)
{
    struct aside aside = {.visit.function = function,
                          .cost = cost,
                          .caller = CALLER(),
                          .work = work,
                          .context = context};
    struct arena borrowed = {0};

    aside.visit.began = time_of_arrival();
    shield(&aside.visit, signals_block_briefly());
    char *stack = hot.thread != NULL ? hot.thread->visit_stack : NULL;

    if (stack == NULL && epoch_has_begun())
        stack = arena_allocate(&borrowed, VISIT_STACK_SIZE);
    // valgrind would take a change of stack for a huge frame, and its memory for freed afterwards.
    if (stack != NULL && !arch_is_valgrind())
        arch_call_on_stack(stack + VISIT_STACK_SIZE, run_aside_keeping_vectors, &aside);
    else
        run_aside_keeping_vectors(&aside);
    if (borrowed.blocks != NULL)
        arena_release(&borrowed);
    if (aside.visit.thread != NULL)
        return_to_program(&aside.visit);
    else
        visit_unshield(&aside.visit);
    return aside.visit.thread != NULL;
}

void visit_end_sealed(struct visit *visit, bool thread_ended)
{
    visit->key = 0;
    leave_out_visit(visit);
    thread_seal(visit->thread, thread_ended);
    visit_unshield(visit);
}
