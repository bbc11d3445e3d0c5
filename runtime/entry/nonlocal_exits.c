#include "runtime/entry/nonlocal_exits.h"

#include "runtime/entry/watched.h"
#include "runtime/hot/probe.h"
#include "runtime/process/open_names.h"
#include "runtime/process/repair.h"
#include "runtime/process/slow_path.h"

static bool begin(struct slow_path *pass)
{
    // Samples tell a dead frame by their stack pointer.
    if (hot.thread == NULL || !calls_are_timed() || !slow_path_is_possible())
        return false;
    // A thread that only probes have seen has no call to leave or to go back to.
    if (frame_is_root(hot.top) && suspended_stacks_is_empty())
        return false;
    uint64_t began = probe_begin_work();
    bool has_room = slow_path_has_room();

    probe_end_work(began);
    return has_room && slow_path_begin(pass, hot.exit_cost) != NULL;
}

// In light mode, only named frames can be left.
static bool has_open_names(void)
{
    return calls_are_pairs() && hot.thread != NULL && open_names()->count != 0 &&
           slow_path_is_possible() &&
           (hot_open_mode() != MODE_SLOW || (slow_path_has_room() && slow_path_catch_up()));
}

// No compiler inlines a function that calls setjmp, so the calls inlined into it have all ended.
static void close_inlined_calls(void)
{
    struct frame *frame = hot.top;

    while ((frame->node->flags & TRACE_RECORD_INLINED) && !frame_is_base(frame->previous))
        frame = frame->previous;
    stack_close_above(frame);
}

void nonlocal_exit_at_setjmp(const struct caller *target)
{
    struct slow_path pass;

    watched_unwind(target, true);
    if (has_open_names())
        open_names_before_jump(target);
    if (!begin(&pass))
        return;
    struct origin origin = repair_for_caller(pass.thread, target);

    if (origin.site == target->return_address || hot.top->sp == target->sp)
        close_inlined_calls();
    slow_path_end(&pass);
}

// A hidden node that counts into the record of a place below `top`, and has the same callees.
static struct node *node_for_place(struct thread *thread, const struct node *top, uintptr_t place)
{
    uint16_t module = module_id(walker_module(&thread->sites, place));
    const struct node *sample =
        records_find_sample(&thread->records, top->context, place - 1, module, 0);

    if (sample == NULL)
        return NULL;
    struct node wanted = {.parent = top->context,
                          .context = top->context,
                          .context_hash = top->context_hash,
                          .counters = sample->counters,
                          .id = sample->id,
                          .hidden = true,
                          .flags = TRACE_RECORD_INLINED,
                          .frame_size = top->frame_size,
                          .uneven = top->uneven,
                          .call_site = top->call_site,
                          .hook_site = SITE_OF_CATCH,
                          .function = place,
                          .modules = {module}};
    struct node *node = node_map_find(&thread->records.map, &wanted);

    return node != NULL ? node : node_map_add(&thread->records.map, &wanted);
}

// The handler may be in the inlined call on top, or the exception may have left that call: only
// debug information tells. So the time from here goes to a record of the handler's place, and the
// analyzer hands it to the call that holds that place.
static void open_place(struct thread *thread, uintptr_t place)
{
    enum trace_loss loss;

    if (hot.top->node->hook_site == SITE_OF_CATCH)
        stack_close_above(hot.top->previous);
    struct node *node = node_for_place(thread, hot.top->node, place);
    struct frame *frame = node != NULL ? stack_next_frame(thread->stack, false, &loss) : NULL;

    if (frame != NULL)
        stack_push(frame, node, &(struct call){.sp = hot.top->sp, .hook_site = place});
}

// True of an exception that was thrown and caught within the top call. That needs no slow path.
static bool has_left_no_call(const struct caller *catcher)
{
    const struct frame *top = hot.top;

    return hot_open_mode() != MODE_SLOW && top->interrupted == NULL &&
           !(top->node->flags & (TRACE_RECORD_INLINED | TRACE_RECORD_NAMED)) &&
           !top->node->uneven && frame_end(top) > catcher->sp;
}

void nonlocal_exit_at_catch(const struct caller *catcher)
{
    struct slow_path pass;

    cpu_timer_unmask();
    watched_unwind(catcher, false);
    if (has_open_names())
        open_names_after_catch(catcher);
    if (calls_are_pairs() || has_left_no_call(catcher) || !begin(&pass))
        return;
    struct origin origin = repair_for_caller(pass.thread, catcher);

    if (origin.site != 0 && (hot.top->node->flags & TRACE_RECORD_INLINED))
        open_place(pass.thread, origin.site);
    slow_path_end(&pass);
}
