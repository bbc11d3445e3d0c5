// The functions of cprof.h.
#pragma GCC visibility push(default)
#include "cprof.h"
#pragma GCC visibility pop

#include "runtime/code/names.h"
#include "runtime/code/ranges.h"
#include "runtime/entry/gauges.h"
#include "runtime/entry/named_calls.h"
#include "runtime/heap/pools.h"
#include "runtime/process/pause.h"
#include "runtime/process/slow_path.h"
#include "runtime/store/live_control.h"

static const char *or_unnamed(const char *name)
{
    return name != NULL && *name != '\0' ? name : "(unnamed)";
}

// The change takes effect on the second pass through the slow path.
static void set_paused(bool whole_process, bool paused)
{
    struct slow_path pass;

    if (!slow_path_try(&pass))
        return;
    if (calls_are_pairs()) // for other_threads.h, on both sides of the change
        thread_describe(pass.thread);
    if (whole_process)
        pause_set_process(paused);
    else
        pause_set_thread(pass.thread, paused);
    if (calls_are_pairs())
        thread_describe(pass.thread);
    slow_path_end(&pass);
    if (slow_path_try(&pass))
        slow_path_end(&pass);
}

void cprof_pause(void)
{
    set_paused(true, true);
}

void cprof_resume(void)
{
    set_paused(true, false);
}

void cprof_pause_thread(void)
{
    set_paused(false, true);
}

void cprof_resume_thread(void)
{
    set_paused(false, false);
}

void cprof_region_begin(const char *name)
{
    struct caller caller = CALLER();

    named_begin_region(&caller, or_unnamed(name));
}

void(cprof_region_end)(const char *name)
{
    struct caller caller = CALLER();

    named_end_region(&caller, name != NULL ? or_unnamed(name) : NULL);
}

void cprof_mark(const char *name)
{
    gauges_note(TRACE_NAME_MARK, or_unnamed(name), 0);
}

void cprof_counter(const char *name, int64_t value)
{
    gauges_note(TRACE_NAME_COUNTER, or_unnamed(name), value);
}

void cprof_thread_name(const char *name)
{
    struct slow_path pass;

    if (!slow_path_try(&pass))
        return;
    const struct name *given = name != NULL ? names_add(TRACE_NAME_THREAD, or_unnamed(name)) : NULL;

    hot.live->given_name = given != NULL ? given->segment.id : 0;
    slow_path_end(&pass);
}

int cprof_snapshot(const char *name)
{
    struct slow_path pass;

    if (!slow_path_try(&pass))
        return -1;
    hot.live->current = hot.top->node->id;
    thread_describe(pass.thread);
    bool taken = live_control_snapshot(name, &hot.live->last_ticks);

    slow_path_end(&pass);
    return taken ? 0 : -1;
}

void cprof_code_add(const void *start, size_t size, const char *name)
{
    struct slow_path pass;

    if (!slow_path_try(&pass))
        return;
    const struct name *given = names_add(TRACE_NAME_CODE, or_unnamed(name));
    bool is_first = !ranges_are_used();

    if (given != NULL)
        ranges_add((uintptr_t)start, size, given->segment.id);
    if (is_first && calls_are_pairs()) // every thread is to sample itself
        epoch_advance();
    slow_path_end(&pass);
}

void cprof_code_move(const void *from, const void *to)
{
    struct slow_path pass;

    if (!slow_path_try(&pass))
        return;
    ranges_move((uintptr_t)from, (uintptr_t)to);
    slow_path_end(&pass);
}

void cprof_code_remove(const void *start)
{
    struct slow_path pass;

    if (!slow_path_try(&pass))
        return;
    ranges_remove((uintptr_t)start);
    slow_path_end(&pass);
}

void cprof_code_enter(const void *address)
{
    struct caller caller = CALLER();

    named_enter_code(&caller, (uintptr_t)address);
}

void(cprof_code_leave)(const void *address)
{
    struct caller caller = CALLER();

    named_leave_code(&caller, (uintptr_t)address);
}

void cprof_pool_alloc(void *block, size_t size)
{
    struct caller caller = CALLER();

    pools_allocate((uintptr_t)block, size, &caller);
}

void cprof_pool_free(void *block)
{
    pools_free((uintptr_t)block);
}

void cprof_pool_free_range(void *start, size_t size)
{
    pools_free_range((uintptr_t)start, size);
}

void cprof_pool_move(void *from, void *to)
{
    pools_move((uintptr_t)from, (uintptr_t)to);
}

// A fiber is a shadow stack.
cprof_fiber *cprof_fiber_create(void)
{
    struct slow_path pass;

    if (!slow_path_try(&pass))
        return NULL;
    struct stack *fiber = stack_create();

    if (fiber != NULL)
        fiber->is_explicit = true;
    slow_path_end(&pass);
    return (cprof_fiber *)fiber;
}

static void switch_to(struct thread *thread, struct stack *fiber)
{
    if (!thread->stack->is_explicit)
        thread->own = thread->stack;
    thread_change_stack(thread, fiber != NULL ? fiber : thread->own);
    if (fiber == NULL)
        thread->own = NULL;
}

void cprof_fiber_destroy(cprof_fiber *handle)
{
    struct stack *fiber = (struct stack *)handle;
    struct slow_path pass;

    if (fiber == NULL || !slow_path_try(&pass))
        return;
    if (pass.thread->stack == fiber)
        switch_to(pass.thread, NULL);
    stack_destroy(fiber);
    slow_path_end(&pass);
}

void cprof_fiber_switch(cprof_fiber *handle)
{
    struct stack *fiber = (struct stack *)handle;
    struct slow_path pass;

    if (!slow_path_try(&pass))
        return;
    pass.thread->names_fibers = true;
    light_calls_note_switch(&pass.thread->light_calls);
    switch_to(pass.thread, fiber);
    slow_path_end(&pass);
}

cprof_fiber *cprof_fiber_current(void)
{
    return hot.thread != NULL && hot.thread->stack->is_explicit ? (cprof_fiber *)hot.thread->stack
                                                                : NULL;
}
