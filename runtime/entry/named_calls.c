#include "runtime/entry/named_calls.h"

#include "runtime/code/names.h"
#include "runtime/code/ranges.h"
#include "runtime/entry/dispatch.h"
#include "runtime/process/open_names.h"
#include "runtime/process/repair.h"
#include "runtime/process/slow_path.h"

static const char unknown_code[] = "(unknown code)";

static uint32_t id_of(const struct name *name)
{
    return name != NULL ? name->segment.id : 0;
}

static uint32_t add_name(struct wanted wanted, const char *text)
{
    return wanted.name != 0
               ? wanted.name
               : id_of(names_add(wanted.code != 0 ? TRACE_NAME_CODE : TRACE_NAME_REGION, text));
}

// Returns the name's id, or 0 if there is no room for it.
static uint32_t count_pair_slowly(uintptr_t call_site, struct wanted wanted, const char *text)
{
    struct slow_path pass;

    if (!slow_path_try(&pass))
        return 0;
    struct records *records = &pass.thread->records;
    struct node like = {.function = add_name(wanted, text), .call_site = call_site};

    if (call_site != 0)
        like.modules[1] = module_id(walker_module(&pass.thread->sites, call_site));
    struct node *node =
        like.function != 0 ? records_find_pair(records, &like, TRACE_RECORD_NAMED) : NULL;

    if (node != NULL)
        node_map_arm(&records->map, node, 0);
    (node != NULL ? node : &records->dropped)->counters->calls += !pass.thread->paused;
    open_names_make_room();
    slow_path_refresh(&pass, NULL);
    slow_path_end(&pass);
    return (uint32_t)like.function;
}

static void enter_as_pair(const struct call *call, const struct caller *caller,
                          struct wanted wanted, const char *text)
{
    unsigned mode = hot_open_mode();

    if (mode == MODE_SLOW || !open_names_are_ready() || !pairs_enter_quickly(call, mode))
        wanted.name = count_pair_slowly(call->call_site, wanted, text);
    if (wanted.name != 0)
        open_names_add(caller, wanted);
}

// `text` is needed only if the name is new. Generated code has no call site, so that it keeps its
// records wherever its caller is moved.
static void enter(const struct caller *caller, struct wanted wanted, const char *text)
{
    struct call call = {.function = wanted.name,
                        .call_site = wanted.code == 0 ? caller->return_address : 0,
                        .sp = caller->sp,
                        .fp = caller->fp,
                        .code = wanted.code};
    struct slow_path pass;

    if (!epoch_has_begun()) // the settings may not have been read
        slow_path_catch_up();
    if (calls_are_pairs()) {
        enter_as_pair(&call, caller, wanted, text);
        return;
    }
    if (dispatch_enter_quickly(&call) || slow_path_begin(&pass, hot.entry_cost) == NULL)
        return;
    call.function = add_name(wanted, text);
    struct node like = {
        .function = call.function, .call_site = call.call_site, .flags = TRACE_RECORD_NAMED};

    like.flags |= repair_for_caller(pass.thread, caller).in_handler ? TRACE_RECORD_SIGNAL : 0;
    if (call.call_site != 0)
        like.modules[1] = module_id(walker_module(&pass.thread->sites, call.call_site));
    hot.skip_below = 0;
    if (call.function != 0)
        dispatch_push(pass.thread, &call, &like);
    slow_path_refresh(&pass, NULL);
    slow_path_end(&pass);
}

static bool matches(const struct frame *frame, struct wanted wanted)
{
    return (frame->node->flags & TRACE_RECORD_NAMED) &&
           wanted_is(wanted, (uint32_t)frame->node->function, frame->code);
}

// A signal handler leaves the frames that it interrupted alone: a hook may be using them.
static void leave_slowly(struct stack *stack, const struct call *call, struct wanted wanted)
{
    struct frame *top = hot.top, *found = top;

    while (!frame_is_root(found) && !matches(found, wanted))
        found = found->previous;
    if (frame_is_root(found) || found->interrupted != top->interrupted)
        return;
    if (found == top)
        window_widen(&top->node->exit, hot_exit_distance(top, call));
    for (struct frame *frame = top; wanted.code != 0 && frame != found; frame = frame->previous) {
        if ((frame->node->flags & TRACE_RECORD_NAMED) && frame->code != 0)
            stack_remove(stack, frame);
    }
    stack_remove(stack, found);
}

static void leave(const struct caller *caller, struct wanted wanted)
{
    const struct frame *top = hot.top;
    struct call call = {.function = matches(top, wanted) ? top->node->function : UINTPTR_MAX,
                        .sp = caller->sp};
    struct slow_path pass;

    if (calls_are_pairs())
        open_names_remove(wanted);
    if (calls_are_pairs() || dispatch_exit_quickly(&call, 0) ||
        slow_path_begin(&pass, hot.exit_cost) == NULL)
        return;
    hot.skip_below = 0;
    repair_for_caller(pass.thread, caller);
    leave_slowly(pass.thread->stack, &call, wanted);
    slow_path_refresh(&pass, NULL);
    slow_path_end(&pass);
}

void named_begin_region(const struct caller *caller, const char *text)
{
    enter(caller, (struct wanted){id_of(names_find(TRACE_NAME_REGION, text)), 0}, text);
}

void named_end_region(const struct caller *caller, const char *text)
{
    uint32_t name = text != NULL ? id_of(names_find(TRACE_NAME_REGION, text)) : 0;

    if (name == 0 && text != NULL)
        name = id_of(names_find(TRACE_NAME_REGION, NAME_PAST_LIMIT));
    if ((name != 0 || text == NULL) && slow_path_catch_up())
        leave(caller, (struct wanted){name, 0});
}

void named_enter_code(const struct caller *caller, uintptr_t address)
{
    if (address == 0 || !slow_path_catch_up())
        return;
    uint32_t name = ranges_name_at(address);

    name = name != 0 ? name : id_of(names_find(TRACE_NAME_CODE, unknown_code));
    enter(caller, (struct wanted){name, address}, unknown_code);
}

void named_leave_code(const struct caller *caller, uintptr_t address)
{
    if (address != 0 && slow_path_catch_up())
        leave(caller, (struct wanted){ranges_name_at(address), address});
}
