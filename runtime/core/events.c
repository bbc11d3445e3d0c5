#include "runtime/core/events.h"

#include "runtime/core/process.h"
#include "runtime/core/repair.h"
#include "runtime/core/visit.h"
#include "runtime/store/store.h"

// The hot path again, for the clock and the contexts that it does not try first.
static bool enter_quickly(const struct call *call)
{
    uint64_t mode = hot_mode();

    if (mode == MODE_SLOW || mode >= MODE_LIMIT)
        return false;
    const struct node *context = hot.top->context;

    return hot_enter(call, context, mode) ||
           (context->stand_in != NULL && hot_enter(call, context->stand_in, mode));
}

static bool is_skipped(const struct call *call)
{
    return call->sp < hot.skip_below && __atomic_load_n(&gate.epoch, __ATOMIC_ACQUIRE) != 0;
}

static void identify_modules(struct thread *thread, const struct call *call, struct node *node)
{
    struct module *host = walker_module(&thread->sites, call->hook_site);
    bool is_in_host = host != NULL && call->function >= host->start && call->function < host->end;

    node->modules[0] = module_id(is_in_host ? host : module_at(call->function));
    node->modules[1] = module_id(walker_module(&thread->sites, call->call_site));
    node->modules[2] = module_id(host);
}

static void push(struct thread *thread, const struct call *call)
{
    struct node like = {
        .function = call->function, .call_site = call->call_site, .hook_site = call->hook_site};
    enum trace_loss loss;

    repair_for_entry(thread, call, &like);
    identify_modules(thread, call, &like);
    bool in_handler = like.flags & TRACE_RECORD_SIGNAL;
    struct frame *top = hot.top, *frame = stack_next_frame(thread->stack, in_handler, &loss);
    struct node *node = frame != NULL ? records_find(&thread->records, top->context, &like) : NULL;

    if (node == NULL) {
        store_note_loss(frame != NULL ? TRACE_LOSS_MEMORY : loss, 0);
        store_drop_call();
        hot.skip_below = call->sp;
        return;
    }
    if (!in_handler)
        node_map_arm(&thread->records.map, node, top->sp - call->sp);
    hot_push(frame, node, call->sp);
    frame->start = hot.clock;
    hot.top = frame;
}

void event_enter(const struct call *call, hook_exercise *exercise)
{
    struct visit visit;

    if (enter_quickly(call))
        return;
    if (!visit_is_possible()) {
        if (hot.inside && hot.thread != NULL && hot.thread->calibration.running)
            calibration_adopt(&hot.thread->calibration, &hot.thread->records.map, call);
        return;
    }
    if (is_skipped(call) || visit_begin(&visit, hot.entry_cost) == NULL) {
        if (process.recording)
            store_drop_call();
        return;
    }
    hot.skip_below = 0;
    push(visit.thread, call);
    visit_refresh(&visit, exercise);
    visit_end(&visit);
}

void event_exit(const struct call *call, hook_exercise *exercise)
{
    struct visit visit;
    bool overdue = false;

    if (hot_mode() == MODE_MONOTONIC && hot_exit(call, MODE_MONOTONIC, &overdue) && !overdue)
        return;
    if (!visit_is_possible() || is_skipped(call) || visit_begin(&visit, hot.exit_cost) == NULL)
        return;
    hot.skip_below = 0;
    if (!overdue && repair_for_exit(visit.thread, call)) {
        window_widen(&hot.top->node->exit, hot_exit_distance(hot.top, call));
        stack_close_above(hot.top->previous);
    }
    visit_refresh(&visit, exercise);
    visit_end(&visit);
}

void event_overdue(hook_exercise *exercise)
{
    struct visit visit;

    if (!visit_is_possible() || visit_begin(&visit, hot.exit_cost) == NULL)
        return;
    visit_refresh(&visit, exercise);
    visit_end(&visit);
}

// A later process of a run makes its file at its first call: most are shells and the like, which
// only inherited LD_PRELOAD. The first makes one in any case, to give the run its name.
void event_library_start(void)
{
    struct visit visit;

    visit_shield(&visit);
    if (process_prepare())
        process_start();
    process_export_run();
    visit_unshield(&visit);
}

void event_library_finish(void)
{
    struct visit visit;

    if (!visit_is_possible())
        return;
    if (hot.thread != NULL && visit_begin(&visit, 0) != NULL) {
        thread_describe(visit.thread);
        visit_end_sealed(&visit, false);
    }
    if (__atomic_load_n(&gate.epoch, __ATOMIC_ACQUIRE) == 0 || !process.recording)
        return;
    visit_shield(&visit);
    threads_describe_others(hot.thread);
    store_finish();
    visit_unshield(&visit);
}
