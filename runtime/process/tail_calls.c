#include "runtime/process/tail_calls.h"

#include "runtime/code/code.h"

struct frame *tail_caller(struct frame *next, const struct call *call)
{
    if (!call->is_fentry || next == NULL || next->tail == 0)
        return NULL;
    struct frame *caller = next->sp == 0 ? next->previous : next;

    return caller->sp == call->sp && caller->node->call_site == call->call_site &&
                   code_leads_to(next->tail, call->hook_site)
               ? caller
               : NULL;
}

static unsigned place_in_chain(const struct frame *frame)
{
    return frame->previous->sp == frame->sp ? frame->previous->jumps + 1u : 1;
}

static bool can_stay_open(const struct frame *frame)
{
    return calls_are_timed() && place_in_chain(frame) < LONGEST_CHAIN;
}

// Whether a call that has ended jumped to `tail` by way of a thunk, whose exit hook this is.
static bool is_announced(const struct frame *frame, uintptr_t tail)
{
    return frame->next->sp == frame->sp && frame->next->tail == tail;
}

static void stay_open(struct frame *frame, uintptr_t tail)
{
    if (is_announced(frame, tail))
        return;
    frame->jumps = (uint8_t)place_in_chain(frame);
    frame->next->sp = 0;
    frame->next->node = frame->node;
    frame->next->context_hash = frame->context_hash;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    frame->next->tail = tail;
}

// The record that must be marked for a jump out, or NULL.
static struct trace_record *unmarked_record(const struct node *node)
{
    struct trace_record *record = (struct trace_record *)node->counters;

    return calls_are_timed() && !node->hidden && node->id != TRACE_ID_DROPPED &&
                   !(record->flags & TRACE_RECORD_JUMPS_OUT)
               ? record
               : NULL;
}

// For a frame that has just been left. What the code at `tail` calls back is called by the last of
// the chain, which therefore moves down as the chain ends.
static void note_jump(struct frame *frame, uintptr_t tail)
{
    struct frame *inner = frame->next;

    if (tail != 0 && inner != NULL && inner->tail == tail && inner->sp == frame->sp) {
        frame->node = inner->node;
        frame->context_hash = inner->context_hash;
        inner->tail = 0;
    }
    frame->tail = tail;
}

bool tail_exit_quickly(const struct call *call, uintptr_t tail, unsigned mode)
{
    bool goes_on = tail != 0 && calls_are_timed() && code_is_hooked(tail);
    bool jumps_out = tail != 0 && calls_are_timed() && !goes_on;
    struct frame *top = hot.top;

    if ((jumps_out && code_is_unbound(tail)) || (call->is_fentry && top->sp != call->sp))
        return false;
    if (tail != 0 && !code_is_unbound(tail))
        hot.known_targets[(tail >> KNOWN_TARGET_SHIFT) % KNOWN_TARGETS] = goes_on ? ~tail : tail;
    if (goes_on && can_stay_open(top)) {
        if (top->next == NULL)
            return false;
        if (mode_is_timed(mode))
            hot_now(mode);
        stay_open(top, tail);
        return true;
    }
    do {
        if ((jumps_out && unmarked_record(top->node) != NULL) ||
            (mode_is_timed(mode) && hot.live->last_ticks > hot.deadline) || !hot_exit(call, mode))
            return false;
        note_jump(top, tail);
        top = hot.top;
    } while (call->is_fentry && !goes_on && top->sp == call->sp);
    return true;
}

static void end_call(struct stack *stack, struct frame *frame, uintptr_t tail)
{
    bool is_top = frame == hot.top;

    stack_remove(stack, frame);
    if (is_top) // or a named call has moved down into the frame
        note_jump(frame, tail);
}

static void end_chain(struct stack *stack, uintptr_t tail)
{
    uintptr_t sp = frame_native(hot.top)->sp;

    for (struct frame *frame; (frame = frame_native(hot.top))->sp == sp;) {
        struct trace_record *record = tail != 0 ? unmarked_record(frame->node) : NULL;

        if (record != NULL)
            record->flags |= TRACE_RECORD_JUMPS_OUT;
        end_call(stack, frame, tail);
    }
}

void tail_exit(struct stack *stack, uintptr_t tail)
{
    struct frame *frame = frame_native(hot.top);
    enum trace_loss loss;

    if (tail == 0 || !(code_is_hooked(tail) || code_is_unbound(tail)))
        end_chain(stack, tail);
    else if (frame == hot.top && can_stay_open(frame) && stack_next_frame(stack, false, &loss))
        stay_open(frame, tail);
    else
        end_call(stack, frame, tail);
}

bool tail_is_undecided(void)
{
    const struct frame *next = hot.top->next;

    return next != NULL && next->sp == 0 && code_is_unbound(next->tail);
}

void tail_settle(struct stack *stack)
{
    if (hot.top->reopened && calls_are_timed())
        stack_close_above(hot.top->previous);
    if (!tail_is_undecided())
        return;
    struct frame *next = hot.top->next;
    uintptr_t target = code_bound_target(next->tail);
    bool jumped_out = !code_is_unbound(target) && !code_is_hooked(target);

    next->tail = jumped_out ? 0 : target;
    if (jumped_out)
        end_chain(stack, target);
}
