#include "runtime/entry/watched.h"

#include <signal.h>

#include "runtime/code/code.h"
#include "runtime/entry/dispatch.h"
#include "runtime/hot/probe.h"
#include "runtime/pairs/patcher.h"
#include "runtime/process/slow_path.h"
#include "runtime/watch/capture.h"

enum {
    MOST_DEAD_FRAMES = 64,
    LONGEST_JUMP = 100000,   // in frames
    FURTHEST_CATCH = 1 << 20 // in bytes: a call that is further below is on another stack
};

// A signal handler may have jumped out of the hook that was at work. That shows when a hook comes
// from further out on the same stack.
__attribute__((noinline)) static bool was_abandoned(const struct watcher *watcher, uintptr_t sp)
{
    stack_t signal_stack = {0};

    if (sp < watcher->busy)
        return false;
    SYSTEM(sigaltstack, NULL, &signal_stack);
    return !(signal_stack.ss_flags & SS_ONSTACK) ||
           watcher->busy - (uintptr_t)signal_stack.ss_sp < signal_stack.ss_size;
}

HOT_INLINE bool become_busy(struct watcher *watcher, uintptr_t sp)
{
    if (UNLIKELY(watcher->busy != 0) && !was_abandoned(watcher, sp))
        return false;
    watcher->busy = sp;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return true;
}

HOT_INLINE void become_idle(struct watcher *watcher)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    watcher->busy = 0;
}

// The work for these passes is left undone in a child that a signal handler has forked.
static bool is_own(const struct slow_path *pass, const void *watcher)
{
    return &pass->thread->watcher == watcher;
}

static void count_ended_calls(struct slow_path *pass, const void *watcher)
{
    if (is_own(pass, watcher))
        thread_count_watched_calls(pass->thread);
}

static void make_room_for_exit(struct slow_path *pass, const void *watcher)
{
    if (is_own(pass, watcher))
        light_calls_make_room(&pass->thread->light_calls);
}

static void make_room_for_entry(struct slow_path *pass, const void *watcher)
{
    struct thread *thread = pass->thread;

    if (!is_own(pass, watcher))
        return;
    if (thread->watcher.free_calls == NULL)
        watcher_add_free_call(&thread->watcher);
    if (calls_are_pairs()) {
        light_calls_make_room(&thread->light_calls);
        if (thread->watcher.free_calls == NULL)
            light_calls_drop_detached(&thread->light_calls, &thread->watcher);
    }
}

static void note_arguments(struct slow_path *pass, const void *watcher)
{
    if (is_own(pass, watcher))
        timeline_note_arguments();
}

// Returns whether the thread still records with this watcher.
__attribute__((noinline)) static bool run_slowly(slow_path_work *work, struct watcher *watcher)
{
    return slow_path_is_possible() && slow_path_run(0, 0, work, watcher) && hot.watcher == watcher;
}

// An earlier hook's would not be later than that hook.
HOT_INLINE void give_early_ticks(void)
{
    hot.given_ticks = hot.early_ticks > hot.live->last_ticks ? hot.early_ticks : 0;
}

// Leaves out the time since the last hook read the clock. The next call's event tells the timeline.
HOT_INLINE void leave_out_work(void)
{
    uint64_t last = hot.live->last_ticks;

    probe_end_work(last);
    hot.unstated_ticks += hot.live->last_ticks - last;
}

HOT_INLINE bool has_room_for(struct watcher *watcher, const struct tally *tally)
{
    if (LIKELY(tally->segment != NULL && watcher->free_calls != NULL))
        return true;
    watch_drop_call(tally->watch, TRACE_DROP_NO_ROOM);
    return false;
}

static void enter_frame(struct watcher *watcher, struct tally *tally, const struct call *entry,
                        const uintptr_t *registers)
{
    struct frame *frame = hot.top;

    if (frame->sp != entry->sp || frame->node->hook_site != entry->hook_site ||
        frame->node->hidden || frame->is_watched || hot.thread->paused ||
        (UNLIKELY(watcher->free_calls == NULL) && !run_slowly(make_room_for_entry, watcher)) ||
        !has_room_for(watcher, tally))
        return;
    struct watched_call *call = watcher_take_call(watcher, tally, entry->hook_site);

    call->first_chunk = hot.thread->timeline.chunks;
    call->entered_ticks = hot.live->last_ticks;
    call->start = frame->start;
    capture_arguments(call, tally->watch, entry, registers);
    frame->watched = call;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    frame->is_watched = true;

    bool is_noted = timeline_note_arguments_quickly(frame);

    leave_out_work();
    if (UNLIKELY(!is_noted))
        run_slowly(note_arguments, watcher);
}

static void enter_lightly(struct watcher *watcher, struct tally *tally, const struct call *entry,
                          const uintptr_t *registers)
{
    struct thread *thread = hot.thread;
    struct light_calls *calls = &thread->light_calls;

    if (UNLIKELY(watcher->free_calls == NULL || !light_calls_have_room(calls)) &&
        !run_slowly(make_room_for_entry, watcher))
        return;
    light_calls_arrive(calls, entry);
    if (thread->paused || !has_room_for(watcher, tally)) {
        calls->unseen_below = entry->sp > calls->unseen_below ? entry->sp : calls->unseen_below;
        return;
    }
    struct watched_call *call = watcher_take_call(watcher, tally, entry->hook_site);

    call->record = thread->pairs.latest_record;
    capture_arguments(call, tally->watch, entry, registers);
    light_calls_open(calls, call, entry, settings.outside_sampler == OUTSIDE_NOTHING);
}

// Whether dispatch has just recorded a call for this thread, and not dropped it.
HOT_INLINE bool is_recording(void)
{
    return LIKELY(hot_open_mode() != MODE_SLOW) ||
           (epoch_has_begun() && hot.skip_below == 0 && slow_path_is_possible());
}

void watched_enter(const struct call *entry, const uintptr_t *registers, hook_exercise *exercise)
{
    bool is_open = hot.watcher != NULL && hot_open_mode() != MODE_SLOW;
    struct tally *tally = is_open ? watcher_tally_at(entry->hook_site) : NULL;

    if (tally != NULL)
        give_early_ticks();
    bool is_done = dispatch_enter_quickly(entry);

    hot.given_ticks = 0;
    if (!is_done) {
        dispatch_enter(entry, exercise);
        tally = hot.watcher != NULL && is_recording() ? watcher_tally_at(entry->hook_site) : NULL;
    }
    struct watcher *watcher = hot.watcher;

    if (tally == NULL)
        return;
    if (!become_busy(watcher, entry->sp)) {
        watch_drop_call(tally->watch, TRACE_DROP_IN_HOOK);
        return;
    }
    if (calls_are_pairs())
        enter_lightly(watcher, tally, entry, registers);
    else
        enter_frame(watcher, tally, entry, registers);
    become_idle(watcher);
}

// For a call that this hook may end. Returns whether that made a system call.
HOT_INLINE bool note_ending(struct watched_call *call, const struct call *exit,
                            const uintptr_t *registers, uintptr_t tail)
{
    call->flags = tail != 0 ? TRACE_CALL_CUT : 0;
    return tail == 0 && capture_result(call, call->tally->watch, exit, registers);
}

// The innermost frame that the hook is of. Those above it have been left without their hooks.
HOT_INLINE struct frame *frame_of(const struct call *exit)
{
    struct frame *frame = hot.top;

    for (int step = 0; step < MOST_DEAD_FRAMES && !frame_is_root(frame); step++) {
        if (exit->is_fentry ? frame->sp == exit->sp : frame->node->function == exit->function)
            return frame;
        frame = frame->previous;
    }
    return NULL;
}

// All of a chain of tail calls get its result. Returns whether any of them is watched.
HOT_INLINE bool note_endings(struct frame *frame, const struct call *exit,
                             const uintptr_t *registers, uintptr_t tail)
{
    bool is_any = false;

    for (; frame != NULL; frame = frame->previous) {
        if (frame->is_watched) {
            note_ending(frame->watched, exit, registers, tail);
            is_any = true;
        }
        if (!exit->is_fentry || frame->previous->sp != exit->sp)
            break;
    }
    return is_any;
}

static void exit_frame(const struct call *exit, const uintptr_t *registers, uintptr_t tail,
                       hook_exercise *exercise)
{
    struct watcher *watcher = hot.watcher;
    bool is_busy = watcher != NULL && !hot.inside && epoch_has_begun() && !hot.is_shared && become_busy(watcher, exit->sp);

    if (is_busy && !note_endings(frame_of(exit), exit, registers, tail)) {
        become_idle(watcher);
        is_busy = false;
    }
    if (is_busy)
        give_early_ticks();
    bool is_done = dispatch_exit_quickly(exit, tail);

    hot.given_ticks = 0;
    if (!is_done)
        dispatch_exit(exit, tail, exercise);
    if (!is_busy)
        return;
    bool is_counted = hot.watcher == watcher && watcher_count_quickly(watcher);

    leave_out_work();
    if (UNLIKELY(!is_counted))
        run_slowly(count_ended_calls, watcher);
    become_idle(watcher);
}

static void keep_exits(struct slow_path *pass, const void *target)
{
    pairs_keep_exits(&pass->thread->pairs, *(const uintptr_t *)target);
}

// Whether the end of the function at `tail` will be seen, which light mode must be asked for.
static bool can_follow(uintptr_t tail)
{
    if (!code_is_hooked(tail))
        return false;
    if (!pairs_keeps_exits(tail))
        slow_path_run(0, 0, keep_exits, &tail);
    return pairs_keeps_exits(tail);
}

// Returns whether the thread still records.
HOT_INLINE bool end_top(struct watcher *watcher, struct light_calls *calls, uint64_t now)
{
    light_calls_end_top(calls, now);
    return (LIKELY(watcher_count_quickly(watcher)) || run_slowly(count_ended_calls, watcher)) &&
           (LIKELY(light_calls_have_room(calls)) || run_slowly(make_room_for_exit, watcher));
}

static void exit_lightly(struct watcher *watcher, const struct call *exit,
                         const uintptr_t *registers, uintptr_t tail)
{
    struct light_calls *calls = &hot.thread->light_calls;
    uint64_t now = steady_clock_read(&calls->clock);

    if ((UNLIKELY(!light_calls_have_room(calls)) && !run_slowly(make_room_for_exit, watcher)) ||
        !light_calls_find(calls, exit))
        return;
    if (tail != 0 && can_follow(tail)) {
        calls->top->tail = tail;
        return;
    }
    do {
        note_ending(calls->top, exit, registers, tail);
    } while (end_top(watcher, calls, now) && exit->is_fentry && hot.watched_sp != 0 &&
             light_calls_find(calls, exit));
}

static void do_nothing(struct slow_path *pass, const void *context)
{
    (void)pass, (void)context;
}

HOT_INLINE uintptr_t tail_of(const struct call *exit, const uintptr_t *registers)
{
    enum { RETURN = 0xc3 };

    return exit->is_fentry && *(const uint8_t *)exit->hook_site != RETURN
               ? code_jump_target(exit->hook_site, registers)
               : 0;
}

void watched_exit(const struct call *exit, const uintptr_t *registers, hook_exercise *exercise)
{
    struct watcher *watcher = hot.watcher;

    if (!calls_are_pairs()) {
        exit_frame(exit, registers, tail_of(exit, registers), exercise);
        return;
    }
    // A forked child must not write to its parent's trace.
    if (hot.watched_sp != 0 &&
        (LIKELY(hot_open_mode() != MODE_SLOW) || run_slowly(do_nothing, watcher)) &&
        become_busy(watcher, exit->sp)) {
        exit_lightly(watcher, exit, registers, tail_of(exit, registers));
        become_idle(watcher);
    }
}

// A longjmp may also lead to another stack, and come back.
static bool is_on_this_stack(struct thread *thread, const struct caller *from, uintptr_t sp)
{
    struct walker walker =
        walker_start(&thread->sites, (struct registers){from->return_address, from->sp, from->fp, 0});
    struct machine_frame frame;

    for (int frames = 0; frames < LONGEST_JUMP && walker_step(&walker, &frame); frames++) {
        if (frame.sp <= sp && sp < frame.end)
            return true;
    }
    return false;
}

__attribute__((noinline)) static void end_light_calls(const struct caller *target, bool is_jump)
{
    struct caller here = CALLER();
    uintptr_t lowest = is_jump ? here.sp : target->sp - FURTHEST_CATCH;
    struct slow_path pass;

    if (!slow_path_has_room() || !slow_path_try(&pass))
        return;
    struct light_calls *calls = &pass.thread->light_calls;

    if (!is_jump || is_on_this_stack(pass.thread, &here, target->sp)) {
        while (calls->top != NULL && calls->top->sp < target->sp && calls->top->sp >= lowest) {
            light_calls_make_room(calls);
            light_calls_end_top(calls, pass.began);
        }
    }
    slow_path_end(&pass);
}

void watched_unwind(const struct caller *target, bool is_jump)
{
    struct watcher *watcher = hot.watcher;

    if (watcher == NULL || hot.inside)
        return;
    if (watcher->busy < target->sp && (is_jump || target->sp - watcher->busy < FURTHEST_CATCH))
        watcher->busy = 0;
    if (hot.watched_sp != 0 && hot.watched_sp < target->sp && watcher->busy == 0)
        end_light_calls(target, is_jump);
}
