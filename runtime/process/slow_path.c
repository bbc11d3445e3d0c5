#include "runtime/process/slow_path.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/code/ranges.h"
#include "runtime/code/stubs.h"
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
#include "trace_control.h"

enum {
    REFRESH_MICROSECONDS = 2000,
    FIRST_REFRESH_MICROSECONDS = 250,
    MOST_STACK_USED = 3584,
    KEYS_THAT_NEED_NO_MALLOC = 32, // in glibc's pthread_setspecific
};

bool slow_path_is_possible(void)
{
    return !hot.inside && !__atomic_load_n(&process.is_stopped, __ATOMIC_RELAXED) &&
           (!epoch_has_begun() || process.recording) && !foreign_task_is_calling();
}

bool slow_path_has_room(void)
{
    stack_t stack = {0};

    SYSTEM(sigaltstack, NULL, &stack);
    return !(stack.ss_flags & SS_ONSTACK) ||
           (uintptr_t)&stack - (uintptr_t)stack.ss_sp >= MOST_STACK_USED;
}

static void mask(struct slow_path *pass, struct signal_state signals)
{
    pass->signals = signals;
    pass->holds_timing = false;
    pass->saved_errno = errno;
    pass->key = hot.key;
    pass->stub_key = hot.stub_key;
    hot.key = hot.stub_key = 0;
    hot.inside = true;
    hot.thread_pointer = arch_thread_pointer();
    hot.guard = HOT_GUARD_VALUE;
}

void slow_path_mask(struct slow_path *pass)
{
    mask(pass, signals_block());
}

void slow_path_unmask(const struct slow_path *pass)
{
    if (pass->holds_timing)
        process_release_timing();
    hot.inside = false;
    hot.key = pass->key;
    hot.stub_key = pass->key != 0 ? pass->stub_key : 0;
    errno = pass->saved_errno;
    signals_restore(pass->signals);
}

static void on_thread_end(void *unused)
{
    struct slow_path pass;

    (void)unused;
    if (hot.thread == NULL || hot.thread->is_retired || !slow_path_try(&pass))
        return;
    sampler_finish(&pass.thread->sampler);
    stack_close_above(&pass.thread->stack->root);
    light_calls_end_thread(&pass.thread->light_calls, &pass.thread->watcher, pass.began);
    thread_describe(pass.thread);
    slow_path_end_sealed(&pass, true);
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

static void take_sample(struct slow_path *pass, const void *interrupted)
{
    sampler_take(&pass->thread->sampler, *(const struct registers *)interrupted,
                 &pass->thread->stack->named);
    if (pass->thread->paused) // its CPU time must keep up with the part that was paused
        thread_describe(pass->thread);
    pairs_note_interruption(&pass->thread->pairs);
    slow_path_refresh(pass, NULL);
}

static void start_process(void *unused)
{
    (void)unused;
    process_start();
}

// A tick may have come on any stack, so this has one of its own.
__attribute__((noinline)) static void start_process_at_tick(void)
{
    struct slow_path pass;

    mask(&pass, signals_block_briefly());
    char *stack = arch_is_valgrind() ? NULL : memory_map(SLOW_PATH_STACK_SIZE);

    if (stack != NULL) {
        arch_call_on_stack(stack + SLOW_PATH_STACK_SIZE, start_process, NULL);
        SYSTEM(munmap, stack, SLOW_PATH_STACK_SIZE);
    } else {
        process_start();
    }
    slow_path_unmask(&pass);
}

__attribute__((noinline)) static void sample_on_slow_path(struct registers interrupted)
{
    if (calls_are_timed() || !slow_path_is_possible())
        return;
    if (!epoch_has_begun() && process_is_worth_a_trace())
        start_process_at_tick();
    if (epoch_has_begun() &&
        (hot.thread != NULL ||
         !trace_is_paused(__atomic_load_n(&store_first_page.control.pause, __ATOMIC_RELAXED))))
        slow_path_run(0, 0, take_sample, &interrupted);
}

void slow_path_take_tick(struct registers interrupted)
{
    if (hot_is_intact())
        sample_on_slow_path(interrupted);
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
    const struct module *module = first_function != 0 && settings.timing == TRACE_TIMING_SAMPLES
                                      ? module_at(first_function)
                                      : NULL;
    bool has_host = module == NULL || !module->executable;

    sampler_start(&hot.thread->sampler, &hot.thread->records, &hot.thread->rows, &hot.thread->sites,
                  slow_path_take_tick, has_host);
    bool has_costs = calibration_inherit(&hot.thread->calibration);

    hot.deadline = has_costs ? clock_now() + clock_ticks_in(FIRST_REFRESH_MICROSECONDS) : 0;
    return hot.thread;
}

// Returns the epoch, or 0 while addresses may change their meaning.
static uint64_t catch_up(struct thread *thread)
{
    uint64_t seen = hot_epoch();

    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    bool unloading = __atomic_load_n(&unloads.under_way, __ATOMIC_SEQ_CST) > 0;
    uint64_t unload_count = __atomic_load_n(&unloads.count, __ATOMIC_SEQ_CST);

    if (unloading || unload_count != thread->unloads_seen) {
        thread->unloads_seen = unload_count;
        node_map_disarm_libraries(&thread->records.map);
        pairs_forget_libraries(&thread->pairs);
        memset(&thread->sites, 0, sizeof thread->sites);
        memset(thread->known_targets, 0, sizeof thread->known_targets);
    }
    throttle_catch_up(&thread->throttle, &thread->records);
    return unloading ? 0 : seen;
}

static uint64_t key_for(const struct slow_path *pass)
{
    if (pass->epoch == 0)
        return 0;
    if (calls_are_pairs())
        return pass->epoch ^ (pass->thread->paused ? MODE_PAIRS_PAUSED : MODE_PAIRS);
    if (pass->thread->paused)
        return pass->epoch ^ MODE_PAUSED;
    if (!calls_are_timed())
        return pass->epoch ^ MODE_UNTIMED;
    if (clock_kind == TRACE_CLOCK_MONOTONIC)
        return pass->epoch ^ (hot.timeline != NULL ? MODE_TIMELINE_MONOTONIC : MODE_MONOTONIC);
    if (hot.timeline != NULL)
        return pass->epoch ^ timeline_mode();
    return pass->epoch ^ (settings.filtered ? MODE_FILTERED : MODE_TSC);
}

static uint64_t time_of_arrival(void)
{
    arch_fence();
    return hot.thread != NULL ? clock_now() : 0;
}

// All of slow_path_begin that comes after the masking. `caller` is on the program's stack.
static struct thread *prepare(struct slow_path *pass, int64_t cost, const struct caller *caller)
{
    if (pass->function != 0)
        process_note_hooks();
    if (!epoch_has_begun())
        process_start();
    pass->holds_timing = process_hold_timing();
    if (hot.thread != NULL && hot.thread->is_retired)
        hot.thread = NULL;
    if (process.recording && !store_is_usable()) {
        process.recording = false;
        epoch_advance();
    }
    struct thread *thread = process.recording ? hot.thread : NULL;

    if (process.recording && (thread == NULL || thread->generation != process.generation))
        thread = attach(pass->function);
    pass->thread = thread;
    pass->key = 0;
    if (thread == NULL)
        return NULL;
    thread_unseal(thread);
    thread->last_sp = caller->sp;
    pass->stub_key = stubs_key();
    pass->epoch = catch_up(thread);
    tail_settle(thread->stack);
    // A vfork child's calls never return. The time since it left is its parent's.
    if (thread->lent_stack && !calls_are_pairs())
        repair_for_caller(thread, caller);
    thread->lent_stack = false;
    pass->began = pass->began > hot.live->last_ticks ? pass->began : hot.live->last_ticks;
    struct gap gap = pause_catch_up(thread, pass->began);

    if (gap.began_paused && calls_are_timed() && (!thread->paused || gap.length > gap.paused))
        stack_end_pause(thread->stack);

    if (!calls_are_timed())
        sampler_drain(&thread->sampler, thread->stack, caller, pass->interrupted);
    else if (pass->began > hot.live->last_ticks)
        hot_charge(hot.top->node->counters, pass->began, gap.began_paused ? 0 : cost);
    waiting_after_gap(&thread->waiting, gap, pass->began);
    if (gap.changes_pause && thread->paused && calls_are_timed())
        stack_begin_pause();
    if (calls_are_pairs())
        pairs_begin_pass(&thread->pairs, thread->paused);
    timeline_begin_slow_path(&thread->stack->root, thread->paused);
    return thread;
}

__attribute__((noinline)) struct thread *slow_path_begin(struct slow_path *pass, int64_t cost)
{
    pass->began = time_of_arrival();
    pass->function = 0;
    pass->interrupted = NULL;
    slow_path_mask(pass);
    if (prepare(pass, cost, &CALLER()) == NULL)
        slow_path_unmask(pass);
    return pass->thread;
}

void slow_path_refresh(struct slow_path *pass, hook_exercise *exercise)
{
    struct calibration *calibration = &pass->thread->calibration;

    if (exercise != NULL && calibration->exercise == NULL && hot.exit_cost == 0)
        hot.deadline = 0;
    calibration->exercise = exercise != NULL ? exercise : calibration->exercise;
    if (pass->thread->paused || (hot.deadline != 0 && pass->began <= hot.deadline))
        return;
    if (pass->epoch != 0 && calls_are_timed() && calibration->exercise != NULL) {
        node_map_publish(&pass->thread->records.map);
        hot.key = key_for(pass);
        fencing_decide(&pass->thread->fencing);
        calibration_run(calibration);
        fencing_begin_timing();
        hot.key = 0;
    }
    if (calls_are_timed())
        threads_look_at_silent();
    thread_describe(pass->thread);
    store_refresh();
    probes_refresh();
    live_control_snapshot_if_due(settings.snapshot_interval_ns, &hot.live->last_ticks);
    timeline_catch_up();
    timeline_note_usage(false);
    if (settings.throttle && throttle_review(&pass->thread->throttle, &pass->thread->records))
        epoch_advance();
    hot.deadline = clock_now() + clock_ticks_in(REFRESH_MICROSECONDS);
}

static void leave_out_pass(const struct slow_path *pass)
{
    hot.live->current = hot.top->node->id;
    if (hot.ended_calls != NULL && pass->thread->watcher.busy == 0) // or its hook will see to them
        thread_count_watched_calls(pass->thread);
    timeline_make_room();
    uint64_t now = clock_now();

    waiting_after_slow_path(&pass->thread->waiting, pass->thread->paused, pass->began, now);
    if (pass->thread->paused && now > pass->began)
        pause_add_ticks(now - pass->began);
    pause_note_time(now);
    timeline_end_slow_path();
}

// `cprof run` cannot see the names that a program gives, nor add to a trace that is in batches.
static bool is_hidden_from_outside(const struct thread *thread)
{
    return thread->stack->named.capacity != 0 || ranges_are_used() ||
           (first_page_flags() & TRACE_PROCESS_BUFFERED);
}

// All of slow_path_end that comes before the unmasking.
static void conclude(struct slow_path *pass)
{
    struct pairs *pairs = &pass->thread->pairs;

    node_map_publish(&pass->thread->records.map);
    sampler_drain_overhead(&pass->thread->sampler);
    if (calls_are_pairs() && is_hidden_from_outside(pass->thread))
        light_timer_take_over(&pass->thread->sampler.light);
    leave_out_pass(pass);
    pass->key_if_settled = hot.skip_below == 0 ? key_for(pass) : 0;
    pass->key = timeline_wants_next_hook() || tail_is_undecided() || pairs->wants_next_hook
                    ? 0
                    : pass->key_if_settled;
    if (!counter_tables_publish(&pairs->tables, pass->thread->paused))
        pass->stub_key = 0;
}

static void return_to_program(const struct slow_path *pass)
{
    slow_path_unmask(pass);
    // A handler that was let in may have forked.
    if (mode_is_timed(hot_epoch() ^ pass->key_if_settled))
        waiting_after_unblocking(&pass->thread->waiting);
}

void slow_path_end(struct slow_path *pass)
{
    conclude(pass);
    return_to_program(pass);
}

bool slow_path_catch_up(void)
{
    struct slow_path pass;

    if (hot_mode() != MODE_SLOW && hot_mode() < MODE_LIMIT)
        return true;
    if (!slow_path_try(&pass))
        return false;
    slow_path_end(&pass);
    return true;
}

struct task {
    struct slow_path pass;
    int64_t cost;
    struct caller caller;
    slow_path_work *work;
    const void *context;
};

static void run_task(void *context)
{
    struct task *task = context;

    if (prepare(&task->pass, task->cost, &task->caller) == NULL)
        return;
    task->work(&task->pass, task->context);
    conclude(&task->pass);
}

static void run_task_keeping_vectors(void *task)
{
    vectors_keep_around(run_task, task);
}

// Until a thread has its own stack it borrows one, unless its process has not started either: the
// pool may then be in a parent's hands.
__attribute__((noinline)) bool slow_path_run(int64_t cost, uintptr_t function, slow_path_work *work,
                                             const void *context)
{
    struct task task = {.pass.function = function,
                        .pass.interrupted = work == take_sample ? context : NULL,
                        .cost = cost,
                        .caller = CALLER(),
                        .work = work,
                        .context = context};
    struct arena borrowed = {0};

    task.pass.began = time_of_arrival();
    mask(&task.pass, signals_block_briefly());
    char *stack = hot.thread != NULL ? hot.thread->slow_path_stack : NULL;

    if (stack == NULL && epoch_has_begun())
        stack = arena_allocate(&borrowed, SLOW_PATH_STACK_SIZE);
    // valgrind would take a change of stack for a huge frame, and its memory for freed afterwards.
    if (stack != NULL && !arch_is_valgrind())
        arch_call_on_stack(stack + SLOW_PATH_STACK_SIZE, run_task_keeping_vectors, &task);
    else
        run_task_keeping_vectors(&task);
    if (borrowed.blocks != NULL)
        arena_release(&borrowed);
    if (task.pass.thread != NULL)
        return_to_program(&task.pass);
    else
        slow_path_unmask(&task.pass);
    return task.pass.thread != NULL;
}

void slow_path_end_sealed(struct slow_path *pass, bool thread_ended)
{
    pass->key = 0;
    leave_out_pass(pass);
    thread_seal(pass->thread, thread_ended);
    slow_path_unmask(pass);
}
