#include "runtime/entry/dispatch.h"

#include "runtime/code/code.h"
#include "runtime/hot/probe.h"
#include "runtime/measure/filters.h"
#include "runtime/measure/patching.h"
#include "runtime/pairs/patcher.h"
#include "runtime/process/foreign_tasks.h"
#include "runtime/process/last_copies.h"
#include "runtime/process/process.h"
#include "runtime/process/repair.h"
#include "runtime/process/slow_path.h"
#include "runtime/process/tail_calls.h"
#include "runtime/process/thread_watch.h"
#include "runtime/settings/settings.h"
#include "runtime/store/store.h"

// What a hook passes on to the slow path.
struct hooked {
    const struct call *call;
    uintptr_t tail;
    hook_exercise *exercise;
};

__attribute__((noinline)) bool dispatch_can_follow(bool is_entry)
{
    static void *volatile itself = (void *)&itself;

    if (itself != &itself)
        return false;
    if (hot_is_intact())
        return true;
    patcher_stop();
    if (is_entry && process.recording && epoch_has_begun()) {
        store_note_loss_in_place(TRACE_LOSS_STORAGE);
        store_drop_call();
    }
    return false;
}

static bool is_skipped(const struct call *call)
{
    return call->sp < hot.skip_below && epoch_has_begun();
}

static bool is_throttled(const struct call *call)
{
    struct slow_path pass;

    if (!settings.throttle || !patching_is_throttled(call->function))
        return false;
    if (patching_can_remove_hook(call)) {
        slow_path_mask(&pass);
        patching_remove_hook(call);
        slow_path_unmask(&pass);
    }
    return true;
}

// The hot path again, for the modes and the contexts that the hooks do not try themselves.
static bool enter_again(const struct call *call, unsigned mode)
{
    struct frame *next = hot.top->next;
    const struct frame *jumper = tail_caller(next, call);
    const struct node *caller = (jumper != NULL ? jumper : hot.top)->node,
                      *stand_in = caller->context->stand_in;
    uint64_t kind = jumper != NULL ? KEY_OF_TAIL_CALL : 0;

    if (!hot_enter(call, caller->context_hash + kind, mode) &&
        (stand_in == NULL || !hot_enter(call, stand_in->context_hash + kind, mode)))
        return false;
    next->tail = 0;
    return true;
}

bool dispatch_enter_quickly(const struct call *call)
{
    unsigned mode = hot_open_mode();

    if (mode != MODE_SLOW &&
        (calls_are_pairs() ? pairs_enter_quickly(call, mode) : enter_again(call, mode)))
        return true;
    if (foreign_task_is_calling()) {
        patcher_stop();
        foreign_task_drop_call();
        return true;
    }
    if (!slow_path_is_possible()) {
        patcher_stop();
        if (hot.inside && hot.thread != NULL && hot.thread->calibration.running)
            calibration_adopt(&hot.thread->calibration, &hot.thread->records.map, call);
        else if (process.drops_calls && !hot.inside)
            store_drop_call();
        return true;
    }
    if (is_skipped(call))
        store_drop_call();
    return is_skipped(call) || is_throttled(call);
}

static void identify(struct thread *thread, const struct call *call, struct node *node)
{
    struct module *host = walker_module(&thread->sites, call->hook_site);
    bool is_in_host = host != NULL && call->function >= host->start && call->function < host->end;
    struct module *home = is_in_host ? host : module_at(call->function);

    node->modules[0] = module_id(home);
    node->modules[1] = module_id(walker_module(&thread->sites, call->call_site));
    node->modules[2] = module_id(host);
    node->hidden = filters_hide(home, call->function);
    node->is_watched =
        hot.watcher != NULL && !node->hidden && watcher_arm(&thread->records.map, node, home);
}

void dispatch_push(struct thread *thread, const struct call *call, struct node *like)
{
    enum trace_loss loss;
    bool in_handler = like->flags & TRACE_RECORD_SIGNAL;
    struct frame *top = hot.top, *frame = stack_next_frame(thread->stack, in_handler, &loss);
    const struct frame *jumper = tail_caller(frame, call);
    struct node *context = (jumper != NULL ? jumper : top)->node->context;

    like->flags |= jumper != NULL ? TRACE_RECORD_TAIL : 0;
    struct node *node = frame != NULL ? records_find(&thread->records, context, like) : NULL;

    if (node == NULL) {
        store_note_loss(frame != NULL ? TRACE_LOSS_MEMORY : loss, 0);
        store_drop_call();
        hot.skip_below = call->sp;
        return;
    }
    if (!in_handler)
        node_map_arm(&thread->records.map, node, hot_entry_distance(top, call));
    // Widen the accepted range by one byte. The assembly matches only its low end, so this call
    // goes to the C path, which can find a tail caller.
    if (!in_handler && call->is_fentry && like->is_callback)
        window_widen(&node->entry, hot_entry_distance(top, call) - 1);
    node->is_watched = like->is_watched;
    stack_push(frame, node, call);
    hot_count(node, thread->paused);
}

static void enter(struct slow_path *pass, const void *context)
{
    const struct hooked *hooked = context;
    const struct call *call = hooked->call;
    struct node like = {
        .function = call->function, .call_site = call->call_site, .hook_site = call->hook_site};

    hot.skip_below = 0;
    if (calls_are_pairs()) {
        pairs_enter(&pass->thread->pairs, call);
    } else if (!patching_confirm(call->function)) {
        repair_for_entry(pass->thread, call, &like);
        identify(pass->thread, call, &like);
        dispatch_push(pass->thread, call, &like);
    }
    slow_path_refresh(pass, hooked->exercise);
}

void dispatch_enter(const struct call *call, hook_exercise *exercise)
{
    if (slow_path_run(hot.entry_cost, call->function, enter, &(struct hooked){call, 0, exercise}))
        return;
    patcher_stop();
    if (process.recording)
        store_drop_call();
}

// A call that was open when its function was throttled still has a frame to close.
static bool may_be_open(const struct call *call)
{
    const struct frame *top = hot.top != NULL ? frame_native(hot.top) : NULL;

    return top != NULL &&
           (call->is_fentry ? top->sp == call->sp : top->node->function == call->function);
}

// A thunk's exit hook has no frame to close, and would take the slow path at every call.
static bool leaves_thunk(const struct call *call, uintptr_t tail)
{
    return tail != 0 && hot.top != NULL && hot.top->sp > call->sp &&
           code_ends_thunk(call->hook_site);
}

bool dispatch_exit_quickly(const struct call *call, uintptr_t tail)
{
    unsigned mode = hot_open_mode();

    if (calls_are_pairs() || (mode != MODE_SLOW && tail_exit_quickly(call, tail, mode)))
        return true;
    return !slow_path_is_possible() || is_skipped(call) || leaves_thunk(call, tail) ||
           (!may_be_open(call) && is_throttled(call));
}

static void leave(struct slow_path *pass, const void *context)
{
    const struct hooked *hooked = context;
    const struct call *call = hooked->call;

    hot.skip_below = 0;
    bool has_no_frame = patching_confirm(call->function) && !may_be_open(call);

    if (!has_no_frame && repair_for_exit(pass->thread, call)) {
        struct frame *frame = frame_native(hot.top);

        window_widen(&frame->node->exit, hot_exit_distance(frame, call));
        if (call->is_fentry)
            tail_exit(pass->thread->stack, hooked->tail);
        else
            stack_remove(pass->thread->stack, frame);
    } else if (call->is_fentry && settings.throttle) {
        patching_follow_entry(call->hook_site);
    }
    slow_path_refresh(pass, hooked->exercise);
}

void dispatch_exit(const struct call *call, uintptr_t tail, hook_exercise *exercise)
{
    slow_path_run(hot.exit_cost, 0, leave, &(struct hooked){call, tail, exercise});
}

void dispatch_collect_samples(void)
{
    struct slow_path pass;

    if (settings.timing == TRACE_TIMING_SAMPLES && hot.thread != NULL && slow_path_try(&pass))
        slow_path_end(&pass);
}

void dispatch_module_loaded(uintptr_t address)
{
    struct slow_path pass;

    if (hot.inside || process.is_stopped)
        return;
    slow_path_mask(&pass);
    process_note_hooks();
    // The describer must be asked now: later the program may be a daemon, or in a sandbox.
    if (settings.watch.size != 0 && !epoch_has_begun())
        process_start();
    if (epoch_has_begun() && process.recording) {
        module_id(module_at(address));
        watches_prepare(module_at(address));
    }
    slow_path_unmask(&pass);
}

void dispatch_run_if_recording(void (*work)(void))
{
    struct slow_path pass;

    if (!slow_path_is_possible() || !epoch_has_begun())
        return;
    slow_path_mask(&pass);
    work();
    slow_path_unmask(&pass);
}

// A later process of a run makes its file at its first call, or once it has run for long enough to
// be sampled: most are shells and the like, which only inherited LD_PRELOAD. The first makes one in
// any case, to give the run its name.
void dispatch_library_start(bool is_late)
{
    struct slow_path pass;

    slow_path_mask(&pass);
    bool is_first = process_prepare();

    if (is_late)
        process_note_late_load();
    if (is_first)
        process_start();
    process_export_run();
    last_copies_prepare();
    process_begin_sampling(slow_path_take_tick);
    slow_path_unmask(&pass);
}

void dispatch_library_finish(void)
{
    struct slow_path pass;

    if (!slow_path_is_possible())
        return;
    if (thread_watch_is_on()) {
        slow_path_mask(&pass);
        thread_watch_stop();
        slow_path_unmask(&pass);
    }
    if (hot.thread != NULL && slow_path_begin(&pass, 0) != NULL) {
        sampler_finish(&pass.thread->sampler);
        thread_describe(pass.thread);
        timeline_catch_up();
        timeline_note_usage(true);
        slow_path_end_sealed(&pass, false);
    }
    slow_path_mask(&pass);
    if (epoch_has_begun() && process.recording) {
        threads_describe_others(hot.thread);
        probes_finish();
        store_finish();
    }
    last_copies_make();
    slow_path_unmask(&pass);
}

static void catch_up_with_present(void)
{
    struct slow_path pass;

    if (hot.thread != NULL && slow_path_begin(&pass, 0) != NULL) {
        thread_describe(pass.thread);
        timeline_catch_up();
        slow_path_end(&pass);
    }
}

// A forked child that has made no call gets no trace for a few steps on its way to an exec.
static bool has_time_to_record(void)
{
    if (!epoch_has_begun())
        return hot.thread != NULL && process_is_worth_a_trace();
    return !(first_page_flags() & TRACE_PROCESS_EXITED);
}

void dispatch_before_fork(void)
{
    if (slow_path_is_possible() && has_time_to_record() && slow_path_has_room())
        catch_up_with_present();
    first_page_before_fork();
}

void dispatch_before_confinement(bool stops_growth)
{
    struct slow_path pass;

    // A forked child makes its trace now, while it can.
    if (!slow_path_try(&pass))
        return;
    thread_describe(pass.thread);
    timeline_catch_up();
    store_flush();
    if (stops_growth)
        store_add_room();
    slow_path_end(&pass);
}

void dispatch_image_may_end(void)
{
    struct slow_path pass;

    if (!slow_path_is_possible() || !has_time_to_record())
        return;
    if (epoch_has_begun() &&
        SYSTEM(getpid, 0) != store_first_page.header.pid) { // a vfork child, in its parent's place
        if (hot.thread != NULL)
            hot.thread->lent_stack = true;
        hot.key = 0;
        return;
    }
    if (!slow_path_has_room())
        return;
    catch_up_with_present();
    if (!process.recording)
        return;
    slow_path_mask(&pass);
    threads_describe_others(hot.thread);
    probes_review();
    store_flush();
    slow_path_unmask(&pass);
}
