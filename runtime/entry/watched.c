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

// Leaves out the time since `began`. The next call's event tells the timeline.
HOT_INLINE void leave_out_work(uint64_t began)
{
    uint64_t last = hot.live->last_ticks;

    probe_end_work(began);
    hot.unstated_ticks += hot.live->last_ticks - last;
}

HOT_INLINE bool has_room_for(struct watcher *watcher, const struct tally *tally)
{
    if (LIKELY(tally->segment != NULL && watcher->free_calls != NULL))
        return true;
    watch_drop_call(tally->watch, TRACE_DROP_NO_ROOM);
    return false;
}

HOT_INLINE void enter_frame(struct watcher *watcher, struct tally *tally, const struct call *entry,
                            const uintptr_t *registers, uint64_t began)
{
    struct frame *frame = hot.top;

    if ((UNLIKELY(watcher->free_calls == NULL) && !run_slowly(make_room_for_entry, watcher)) ||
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

    leave_out_work(began);
    if (UNLIKELY(!is_noted))
        run_slowly(note_arguments, watcher);
}

HOT_INLINE void enter_lightly(struct watcher *watcher, struct tally *tally,
                              const struct call *entry, const uintptr_t *registers)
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

    call->record = hot.watched_record;
    capture_arguments(call, tally->watch, entry, registers);
    light_calls_open(calls, call, entry, settings.outside_sampler == OUTSIDE_NOTHING);
}

// Where calls are timed, the hook's own cost covers its work up to `began`.
HOT_INLINE void enter(struct tally *tally, const struct call *entry, const uintptr_t *registers,
                      uint64_t began)
{
    struct watcher *watcher = hot.watcher;

    if (!become_busy(watcher, entry->sp)) {
        watch_drop_call(tally->watch, TRACE_DROP_IN_HOOK);
        return;
    }
    if (calls_are_pairs())
        enter_lightly(watcher, tally, entry, registers);
    else
        enter_frame(watcher, tally, entry, registers, began);
    become_idle(watcher);
}

void watched_enter(const struct call *entry, const uintptr_t *registers)
{
    struct tally *tally = watcher_tally_at(entry->hook_site);

    if (LIKELY(tally != NULL))
        enter(tally, entry, registers, hot.live->last_ticks);
}

static bool is_recorded(const struct call *entry)
{
    const struct frame *top = hot.top;

    if (hot_open_mode() == MODE_SLOW &&
        !(epoch_has_begun() && hot.skip_below == 0 && slow_path_is_possible()))
        return false;
    return calls_are_pairs() ||
           (top->sp == entry->sp && top->node->hook_site == entry->hook_site &&
            top->node->is_watched && !top->node->hidden && !top->is_watched && !hot.thread->paused);
}

void watched_enter_if_recorded(const struct call *entry, const uintptr_t *registers)
{
    struct tally *tally =
        hot.watcher != NULL && is_recorded(entry) ? watcher_tally_at(entry->hook_site) : NULL;

    if (tally != NULL)
        enter(tally, entry, registers, probe_begin_work());
}

// For a call that this hook may end.
HOT_INLINE void note_ending(struct watched_call *call, const struct call *exit,
                            const uintptr_t *registers, uintptr_t tail)
{
    call->flags = tail != 0 ? TRACE_CALL_CUT : 0;
    if (tail == 0)
        capture_result(call, call->tally->watch, exit, registers);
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

// Returns whether none is left for the slow path.
HOT_INLINE bool count_queue_quickly(struct watcher *watcher)
{
    for (struct watched_call *call; (call = hot.ended_calls) != NULL;) {
        hot.ended_calls = call->next;
        if (!watcher_count_quickly(watcher, call)) {
            watched_call_queue(call);
            return false;
        }
    }
    return true;
}

// The hot path has checked the top frame. This ends its call, unless there is more to do.
HOT_INLINE bool end_top_frame(void)
{
    struct frame *top = hot.top;
    uint64_t now = hot.early_ticks;

    if (now > hot.deadline || hot_gap_is_long(now) || top->previous->sp == top->sp ||
        !timeline_exit_quickly(top, now))
        return false;
    hot_end_timed(top, now);
    hot_set_top(top->previous);
    return true;
}

HOT_INLINE void exit_frame(const struct call *exit, const uintptr_t *registers, uintptr_t tail,
                           bool is_from_hot_path, hook_exercise *exercise)
{
    struct watcher *watcher = hot.watcher;
    bool is_busy = (is_from_hot_path ||
                    (watcher != NULL && !hot.inside && epoch_has_begun() && !hot.is_shared)) &&
                   become_busy(watcher, exit->sp);

    if (is_busy &&
        !note_endings(is_from_hot_path ? hot.top : frame_of(exit), exit, registers, tail)) {
        become_idle(watcher);
        is_busy = false;
    }
    bool is_quick = is_from_hot_path && is_busy && tail == 0 && end_top_frame();

    if (!is_quick && !dispatch_exit_quickly(exit, tail))
        dispatch_exit(exit, tail, exercise);
    if (!is_busy)
        return;
    uint64_t began = is_quick ? hot.live->last_ticks : probe_begin_work();
    bool is_counted = hot.watcher == watcher && count_queue_quickly(watcher);

    leave_out_work(began);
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
    struct watched_call *call = light_calls_end_top(calls, now);

    if (LIKELY(watcher_count_quickly(watcher, call)))
        return true;
    watched_call_queue(call);
    return run_slowly(count_ended_calls, watcher);
}

// All of a chain of tail calls end together.
HOT_INLINE void exit_lightly(struct watcher *watcher, const struct call *exit,
                             const uintptr_t *registers, uintptr_t tail)
{
    struct light_calls *calls = &hot.thread->light_calls;
    uint64_t now = steady_clock_read(&calls->clock);

    do {
        if ((UNLIKELY(!light_calls_have_room(calls)) && !run_slowly(make_room_for_exit, watcher)) ||
            !light_calls_find(calls, exit))
            return;
        if (UNLIKELY(tail != 0) && can_follow(tail)) {
            calls->top->tail = tail;
            return;
        }
        note_ending(calls->top, exit, registers, tail);
    } while (end_top(watcher, calls, now) && exit->is_fentry &&
             (hot.watched_sp == exit->sp || calls->detached_count != 0));
}

static void do_nothing(struct slow_path *pass, const void *context)
{
    (void)pass, (void)context;
}

void watched_exit(const struct call *exit, const uintptr_t *registers, uintptr_t tail,
                  bool is_from_hot_path, hook_exercise *exercise)
{
    struct watcher *watcher = hot.watcher;

    if (!calls_are_pairs()) {
        exit_frame(exit, registers, tail, is_from_hot_path, exercise);
        return;
    }
    // A forked child must not write to its parent's trace.
    if ((is_from_hot_path || (hot.watched_sp != 0 &&
                              (hot_open_mode() != MODE_SLOW || run_slowly(do_nothing, watcher)))) &&
        become_busy(watcher, exit->sp)) {
        exit_lightly(watcher, exit, registers, tail);
        become_idle(watcher);
    }
}

// A longjmp may also lead to another stack, and come back.
static bool is_on_this_stack(struct thread *thread, const struct caller *from, uintptr_t sp)
{
    struct walker walker = walker_start(
        &thread->sites, (struct registers){from->return_address, from->sp, from->fp, 0});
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
        while (calls->top != NULL && calls->top->sp < target->sp && calls->top->sp >= lowest &&
               (is_jump || light_calls_top_is_on_this_stack(calls)))
            light_calls_leave_top(calls, pass.began);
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
