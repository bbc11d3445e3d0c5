#include "runtime/process/repair.h"

#include "runtime/process/tail_calls.h"

enum {
    LONG_WALK = 1024, // steps
    NEAR = 1 << 20,   // without proof, frames further apart than this are on different stacks
    UNEVENNESS = 128, // how much realigning a frame may change its size
    MOST_TRIED = 256, // shadow frames, as the caller of code without unwind tables
    START_AGAIN = -1,
};

struct search {
    struct thread *thread;
    struct walker walker;
    uintptr_t reached;  // all frames below this have been seen
    bool passed_bottom; // the walk went over the place of the outermost shadow frame
    uintptr_t pc, sp;   // in the machine frame last stepped over
    bool switched;      // it met a suspended stack, which is now the current one
    bool is_entry;
    bool is_second; // and so it may meet no other
};

static bool runs_in(const struct frame *host, const struct machine_frame *machine)
{
    if (host->node->call_site != machine->return_address)
        return false;
    if (host->sp >= machine->sp)
        return true;
    if (!host->node->uneven)
        return frame_end(host) == machine->end;
    // Half its size keeps a recursive call's frame apart from its caller's.
    uintptr_t slack =
        host->node->frame_size / 2 < UNEVENNESS ? host->node->frame_size / 2 : UNEVENNESS;

    return host->node->function == machine->function &&
           frame_end(host) + slack - machine->end < 2 * slack;
}

// Stack pointers rise toward the root only within a chain: a handler may have a stack of its own.
static bool is_in_chain(const struct frame *frame, const struct frame *chain)
{
    return !frame_is_base(frame) && frame->interrupted == chain->interrupted;
}

// The innermost shadow frame that runs in `machine`, or NULL.
static struct frame *find_in_current(const struct machine_frame *machine)
{
    for (struct frame *chain = hot.top; chain != NULL; chain = chain->interrupted) {
        for (struct frame *frame = chain; is_in_chain(frame, chain) && frame->sp < machine->end;) {
            struct frame *host = frame_host(frame);

            if (host->sp < machine->end && runs_in(host, machine))
                return frame;
            frame = host->previous;
        }
    }
    return NULL;
}

// A handler must leave the stack that it interrupted in place: a hook may be half way through.
static bool may_switch(const struct search *search)
{
    return !search->thread->names_fibers && !search->walker.crossed_signal;
}

// `is_entering` tells that the machine frame may be new, in the place of an older one.
static struct frame *find(struct search *search, const struct machine_frame *machine,
                          bool is_entering)
{
    struct frame *frame = find_in_current(machine);
    struct stack *suspended = frame == NULL && may_switch(search) && !search->is_second
                                  ? suspended_stacks_take_at(machine, !is_entering)
                                  : NULL;

    if (suspended != NULL) {
        thread_switch(search->thread, suspended, false);
        search->switched = true;
        frame = find_in_current(machine);
    }
    const struct frame *bottom = stack_bottom(search->thread->stack, hot.top);

    search->reached = machine->end;
    if (bottom != NULL && bottom->sp < machine->end &&
        frame_end(bottom) + (bottom->node->uneven ? UNEVENNESS : 0) >= machine->sp)
        search->passed_bottom = true;
    return frame;
}

// The shadow frame that is closest above `address`, if it is within `reach`.
static struct frame *closest_above(uintptr_t address, uintptr_t reach)
{
    struct frame *closest = NULL;

    for (struct frame *chain = hot.top; chain != NULL; chain = chain->interrupted) {
        struct frame *frame = chain;

        while (is_in_chain(frame, chain) && frame->sp < address)
            frame = frame->previous;
        if (is_in_chain(frame, chain) && frame->sp - address < reach &&
            (closest == NULL || frame->sp < closest->sp))
            closest = frame;
    }
    return closest;
}

// The walk met no shadow frame: all are dead, or on another stack, or beyond code with no tables.
static void settle(struct search *search)
{
    const struct frame *bottom = stack_bottom(search->thread->stack, hot.top);
    bool walked_it_all = search->walker.ended && may_switch(search);
    struct frame *likely = walked_it_all ? NULL : closest_above(search->reached, NEAR);

    if (likely != NULL)
        stack_close_above(likely);
    else if (bottom != NULL && search->passed_bottom)
        stack_close_above(bottom->previous);
    else if (bottom != NULL && may_switch(search))
        thread_switch(search->thread, NULL, false);
}

// A call that ended by jumping to uninstrumented code is the caller of whatever that code calls
// back. Its frame is opened again, and is found dead once that code has returned.
static struct frame *reopen_tail_caller(const struct machine_frame *machine)
{
    struct frame *frame = hot.top->next;

    if (frame == NULL || frame->tail == 0 || frame_end(frame) != machine->end ||
        frame->node->call_site != machine->return_address)
        return NULL;
    frame->start = hot.clock;
    frame->reopened = true;
    hot.top = frame;
    timeline_open(TRACE_OPENING_CONTINUED);
    return frame;
}

// Deep recursion without hooks is walked once. Later walks stop as soon as they meet that stretch.
static struct frame *take_short_cut(struct search *search, uintptr_t start)
{
    struct stretch *walked = &search->thread->stack->walked;

    if (search->walker.crossed_signal || search->reached < walked->low ||
        search->reached > walked->high)
        return NULL;
    walked->low = start < walked->low ? start : walked->low;
    return closest_above(search->reached, walked->high - search->reached + 1);
}

// Closes the frames above the nearest live one that the rest of the walk meets. Returns how many
// steps away that is, or 0 if it met none. A suspended stack is known only by its two ends, so the
// frames that the walk has passed may be on it too: on meeting one, the repair must START_AGAIN.
static int find_caller(struct search *search)
{
    struct machine_frame machine;
    // With no call open, only a suspended stack can be met: setcontext can land in its middle.
    int most_steps =
        frame_is_base(hot.top) && suspended_stacks_is_empty() ? LONG_WALK : DEPTH_LIMIT;
    uintptr_t start = search->reached;

    search->switched = false;
    for (int steps = 1; steps <= most_steps; steps++) {
        search->pc = search->walker.at.pc;
        search->sp = search->walker.at.sp;
        if (!walker_step(&search->walker, &machine))
            break;
        struct frame *frame = search->is_entry ? reopen_tail_caller(&machine) : NULL;

        frame = frame != NULL ? frame : find(search, &machine, false);
        if (search->switched)
            return START_AGAIN;
        if (steps > LONG_WALK && frame == NULL)
            frame = take_short_cut(search, start);
        else if (steps > LONG_WALK && !search->walker.crossed_signal)
            search->thread->stack->walked = (struct stretch){start, frame->sp};
        if (frame != NULL) {
            stack_close_above(frame);
            return steps;
        }
    }
    if (search->walker.crossed_signal && search->walker.at.sp != 0)
        search->reached = search->walker.at.sp;
    settle(search);
    return 0;
}

// A frame that is opened again may have had a callback that jumped out too, and is still running.
static int find_caller_of_entry(struct search *search)
{
    search->is_entry = true;
    for (const struct search start = *search;; *search = start) {
        const struct frame *top = hot.top;
        int steps = find_caller(search);

        if (steps == START_AGAIN || hot.top != top->next || hot.top->next == NULL ||
            hot.top->next->tail == 0)
            return steps;
    }
}

static struct search search_from(struct thread *thread, const struct call *call, bool is_second)
{
    struct registers at = {.pc = call->hook_site, .sp = call->sp, .fp = call->fp};

    return (struct search){.thread = thread,
                           .walker = walker_start(&thread->sites, at),
                           .reached = call->sp,
                           .is_second = is_second};
}

// A new frame's variables may hold old copies of its return address. The true one is likelier to
// be the one that lies just below a shadow frame.
static bool search_own_frame(struct search *search, const struct call *call,
                             struct machine_frame *machine)
{
    if (!walker_search(&search->walker, call->call_site, machine))
        return false;
    int tried = 0;

    for (const struct frame *frame = hot.top; is_in_chain(frame, hot.top) && tried < MOST_TRIED;
         frame = frame->previous) {
        if (frame->sp < machine->end)
            continue;
        if (frame->sp - machine->sp >= NEAR || walker_try_end(&search->walker, frame->sp, machine))
            break;
        tried++;
    }
    return true;
}

// The machine frame that called the hook. False where the stack does not bear the hook's
// arguments out, as when a program calls the hooks itself.
static bool find_own_frame(struct search *search, const struct call *call,
                           struct machine_frame *machine)
{
    if (call->is_fentry) {
        *machine = (struct machine_frame){call->sp, call->sp + sizeof call->call_site,
                                          call->call_site, 0, false};
        search->walker.at = (struct registers){call->call_site, machine->end, call->fp, 0};
        return true;
    }
    if (walker_step(&search->walker, machine))
        return machine->return_address == call->call_site;
    return search_own_frame(search, call, machine);
}

// `innermost` runs where the new call does. Either the new call is inlined there, or it repeats a
// call that never returned. Returns the outermost of these frames that is dead, if any.
static struct frame *find_superseded(struct frame *innermost, const struct call *call,
                                     const struct machine_frame *machine)
{
    struct frame *host = frame_host(innermost);

    if (call->is_fentry ||
        (call->function == machine->function && host->node->function != call->function))
        return host;
    for (struct frame *frame = innermost; frame != host->previous; frame = frame->previous) {
        if (frame->node->hook_site == call->hook_site && frame->node->function == call->function)
            return frame;
    }
    return NULL;
}

// Returns false to be tried again.
static bool try_for_entry(struct thread *thread, bool is_second, const struct call *call,
                          struct node *node)
{
    struct search search = search_from(thread, call, is_second);
    struct machine_frame machine;

    if (!find_own_frame(&search, call, &machine)) {
        search.walker.ended = false;
        settle(&search);
        return true;
    }
    node->frame_size = (uint32_t)(machine.end - call->sp);
    node->uneven = machine.uneven;
    // A chain stays open under a tail call, even if the call that jumped was too far along to.
    if (tail_caller(hot.top->next, call) != NULL && hot.top->sp == call->sp)
        return true;
    struct frame *innermost = find(&search, &machine, true);

    if (innermost != NULL) {
        struct frame *dead = find_superseded(innermost, call, &machine);
        bool inlined = dead != frame_host(innermost);

        stack_close_above(dead != NULL ? dead->previous : innermost);
        if (inlined) {
            node->flags = TRACE_RECORD_INLINED;
            return true;
        }
        search.passed_bottom = false;
    }
    const struct frame *top = hot.top;
    int steps = find_caller_of_entry(&search);

    if (steps == START_AGAIN)
        return false;
    // Within one module the true call site is worth more, unless there are signs of a jump.
    if (steps > 1 && !search.walker.crossed_signal &&
        (hot.top != top || walker_module(&thread->sites, search.pc) !=
                               walker_module(&thread->sites, call->call_site)))
        thread->records.callback = (struct callback){call->call_site, search.pc};
    node->is_callback = steps != 1;
    node->flags = search.walker.crossed_signal ? TRACE_RECORD_SIGNAL : 0;
    return true;
}

void repair_for_entry(struct thread *thread, const struct call *call, struct node *node)
{
    thread->records.callback = (struct callback){0};
    if (!try_for_entry(thread, false, call, node))
        try_for_entry(thread, true, call, node);
}

// Inlined calls above it may have been left by an exception.
static bool find_among_inlined(struct stack *stack, struct frame *innermost, uintptr_t function)
{
    struct frame *frame = innermost, *host = frame_host(innermost);

    while (frame != host && frame->node->function != function)
        frame = frame->previous;
    stack_close_above(innermost);
    if (frame->node->function != function)
        return false;
    while (frame_native(hot.top) != frame)
        stack_remove(stack, frame_native(hot.top));
    return true;
}

// Returns whether the call is now on top, or START_AGAIN.
static int try_for_exit(struct thread *thread, bool is_second, const struct call *call)
{
    struct search search = search_from(thread, call, is_second);
    struct machine_frame machine = {.sp = call->sp,
                                    .end = call->sp,
                                    .return_address = call->call_site,
                                    .function = call->function};

    // A function that jumped to the hook has no machine frame any more, but it ended here.
    if (call->hook_site != call->call_site && !find_own_frame(&search, call, &machine)) {
        struct frame *likely = closest_above(call->sp, NEAR);

        return find_among_inlined(thread->stack, likely != NULL ? likely : hot.top, call->function);
    }
    struct frame *innermost = find(&search, &machine, false);

    if (innermost != NULL)
        return find_among_inlined(thread->stack, innermost,
                                  call->is_fentry ? frame_host(innermost)->node->function
                                                  : call->function);
    int steps = find_caller(&search);

    if (steps == START_AGAIN)
        return START_AGAIN;
    // gcc can split a function, and leave its exit hook in the part that it calls.
    return steps == 1 && frame_native(hot.top)->node->function == call->function &&
           machine.function != 0 && machine.function != call->function;
}

bool repair_for_exit(struct thread *thread, const struct call *call)
{
    int found = try_for_exit(thread, false, call);

    return found == START_AGAIN ? try_for_exit(thread, true, call) : found;
}

// The callee has saved the return address somewhere in its own frame: the highest place that does.
static uintptr_t slot_of(const struct search *search, const struct caller *caller)
{
    for (uintptr_t slot = search->sp - sizeof slot; slot >= caller->sp; slot -= sizeof slot) {
        if (arch_plain_address(*(const uintptr_t *)slot) == search->pc)
            return slot;
    }
    return 0;
}

struct origin repair_for_caller(struct thread *thread, const struct caller *caller)
{
    struct call call = {.hook_site = caller->return_address, .sp = caller->sp, .fp = caller->fp};
    struct search search = search_from(thread, &call, false);
    int steps = find_caller(&search);

    if (steps == START_AGAIN) {
        search = search_from(thread, &call, true);
        steps = find_caller(&search);
    }
    struct origin origin = {.in_handler = search.walker.crossed_signal};

    if (frame_is_base(hot.top) || (steps == 1 && !origin.in_handler))
        origin.site = caller->return_address;
    else if (steps > 1 && steps <= LONG_WALK && !origin.in_handler)
        origin.site = (origin.slot = slot_of(&search, caller)) != 0 ? search.pc : 0;
    return origin;
}
