#include "runtime/record/stack.h"

#include "runtime/record/timeline.h"

enum { FIRST_FRAMES = 8, MOST_FRAMES_AT_ONCE = 1024 };

struct stack *stack_create(void)
{
    struct arena arena = {0};
    struct stack *stack = arena_allocate(&arena, sizeof *stack);

    if (stack != NULL) {
        stack->arena = arena;
        stack->top = &stack->root;
    }
    return stack;
}

static void leave_home(struct stack *stack)
{
    if (stack->home != NULL)
        __atomic_fetch_sub(&stack->home->stacks, 1, __ATOMIC_RELEASE);
}

void (*stack_abandon_watched)(struct watched_call *call);

void stack_destroy(struct stack *stack)
{
    for (struct frame *frame = stack->top; !frame_is_root(frame); frame = frame->previous) {
        if (frame->is_watched)
            stack_abandon_watched(frame->watched);
    }
    leave_home(stack);
    arena_release(&stack->arena);
}

void stack_suspend(struct stack *stack, bool in_pause)
{
    stack->left_in_pause = in_pause;
    timeline_close_above(&stack->root, TRACE_CLOSING_SUSPENDED);
    stack->top = hot.top;
    stack->clock = hot.clock;
}

// Finds the nodes of the frames above `frame` again, from its own. Returns the last that has one.
static struct frame *find_again(struct records *records, struct frame *frame, struct frame *top)
{
    while (frame != top) {
        struct frame *above = frame_above(frame, top);
        struct node *node = records_find(records, frame->node->context, above->node);

        if (node == NULL)
            break;
        frame = above;
        frame->node = frame->node->is_uncounted ? records_find_uncounted(records, node) : node;
        frame->context_hash = node->context_hash;
        if (node->flags & TRACE_RECORD_NAMED)
            hot_place_named(frame);
    }
    return frame;
}

// No thread writes another's records, so the path is made again, with no calls, in the new home.
static void move_home(struct stack *stack, struct stack_home *home)
{
    stack->root.node = &home->records->outside;
    stack->root.context_hash = stack->root.node->context_hash;
    stack->top = find_again(home->records, &stack->root, stack->top);
    leave_home(stack);
    stack->home = home;
    __atomic_fetch_add(&home->stacks, 1, __ATOMIC_RELAXED);
}

// The clock leaves out an estimate of the overhead, so it can come back to any call's start.
static bool is_at_a_calls_start(void)
{
    const struct frame *frame = hot.top;

    while (!frame_is_root(frame) && frame->start != hot.clock)
        frame = frame->previous;
    return !frame_is_root(frame);
}

void stack_begin_pause(void)
{
    while (is_at_a_calls_start()) {
        hot.top->node->counters->self++;
        hot.clock++;
    }
}

void stack_end_pause(struct stack *stack)
{
    for (struct frame *frame = hot.top; !frame_is_root(frame) && frame->start == hot.clock;
         frame = frame->previous)
        frame->node = records_find_uncounted(stack->home->records, frame->node);
}

void stack_disown_calls(struct stack *stack, bool in_pause)
{
    for (struct frame *frame = hot.top; !frame_is_root(frame); frame = frame->previous)
        frame->start = hot.clock;
    if (!in_pause)
        stack_end_pause(stack);
}

void stack_resume(struct stack *stack, struct stack_home *home, bool in_pause)
{
    if (stack->home != home)
        move_home(stack, home);
    hot.top = stack->top;
    hot.clock = stack->clock;
    if (stack->left_in_pause && !in_pause)
        stack_end_pause(stack);
    else if (in_pause && !stack->left_in_pause)
        stack_begin_pause();
    stack->left_in_pause = false;
    timeline_continue_above(&stack->root);
}

static struct frame *add_frames(struct stack *stack, struct frame *below, struct frame *interrupted,
                                uint32_t count)
{
    struct frame *frames = arena_allocate(&stack->arena, count * sizeof *frames);

    if (frames == NULL)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        frames[i].previous = i == 0 ? below : &frames[i - 1];
        frames[i].next = i + 1 == count ? NULL : &frames[i + 1];
        frames[i].interrupted = interrupted;
    }
    stack->frame_count += count;
    return frames;
}

// A signal may have interrupted a hook that is filling `top->next`, so a handler never uses that.
struct frame *stack_next_frame(struct stack *stack, bool in_handler, enum trace_loss *loss)
{
    struct frame *top = hot.top, **link = in_handler ? &top->handler : &top->next;
    struct frame *interrupted = in_handler ? top : top->interrupted;
    uint32_t count = interrupted != NULL ? FIRST_FRAMES / 2 : stack->frame_count + FIRST_FRAMES;
    uint32_t room = DEPTH_LIMIT - stack->frame_count;

    count = count > MOST_FRAMES_AT_ONCE ? MOST_FRAMES_AT_ONCE : count;
    *loss = room == 0 ? TRACE_LOSS_DEPTH : TRACE_LOSS_MEMORY;
    if (*link == NULL && room != 0)
        *link = add_frames(stack, top, interrupted, count < room ? count : room);
    return *link;
}

void stack_push(struct frame *frame, struct node *node, const struct call *call)
{
    hot_fill(frame, node, call);
    frame->start = hot.clock;
    frame->tail = 0;
    hot.top = frame;
    timeline_open(TRACE_OPENING_ENTERED);
}

static void pop(void)
{
    hot.top->reopened = false;
    // The clock stands still during a pause, and where calls are not timed.
    if (hot.top->start != hot.clock && !hot.top->node->hidden)
        hot_note_duration(hot.top->node->counters, hot.clock - hot.top->start);
    if (hot.top->is_watched)
        watched_call_end(hot.top);
    hot.top = hot.top->previous;
}

void stack_close_above(struct frame *frame)
{
    timeline_close_above(frame, TRACE_CLOSING_ENDED);
    while (hot.top != frame && !frame_is_root(hot.top))
        pop();
}

void stack_remove(struct stack *stack, struct frame *frame)
{
    struct frame *top = hot.top, *caller = frame->previous;

    timeline_close_above(frame, TRACE_CLOSING_SUSPENDED);
    hot.top = frame;
    timeline_close_top();
    pop();
    for (struct frame *above; frame != top; frame = above) {
        above = frame_above(frame, top);
        frame->sp = above->sp;
        frame->node = above->node;
        frame->start = above->start;
        frame->code = above->code;
        frame->reopened = above->reopened;
        frame->watched = above->watched;
        frame->is_watched = above->is_watched;
        frame->tail = above->tail = above->reopened = above->is_watched = 0;
    }
    hot.top = find_again(stack->home->records, caller, top->previous);
    timeline_continue_above(caller);
}

struct frame *stack_bottom(const struct stack *stack, const struct frame *top)
{
    const struct frame *frame = &stack->root;

    if (frame_is_base(top))
        return NULL;
    while (frame_is_base(frame))
        frame = frame_above(frame, top);
    return (struct frame *)frame;
}
