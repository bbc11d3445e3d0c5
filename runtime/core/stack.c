#include "runtime/core/stack.h"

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

void stack_destroy(struct stack *stack)
{
    leave_home(stack);
    arena_release(&stack->arena);
}

void stack_suspend(struct stack *stack)
{
    stack->top = hot.top;
    stack->clock = hot.clock;
}

// No thread writes another's records, so the path is made again, with no calls, in the new home.
static void move_home(struct stack *stack, struct stack_home *home)
{
    struct frame *frame = stack->top, *above = NULL;

    // Each frame's salt is about to be replaced; until then it leads back up the stack.
    for (; !frame_is_root(frame); frame = frame->previous) {
        frame->salt = (uintptr_t)above;
        above = frame;
    }
    frame->node = &home->records->outside;
    frame->salt = frame->node->salt;
    for (stack->top = frame; above != NULL; stack->top = frame) {
        struct node *node = records_find(home->records, frame->node->context, above->node);

        if (node == NULL)
            break;
        frame = above;
        above = (struct frame *)frame->salt;
        frame->node = node;
        frame->salt = node->salt;
    }
    leave_home(stack);
    stack->home = home;
    __atomic_fetch_add(&home->stacks, 1, __ATOMIC_RELAXED);
}

void stack_resume(struct stack *stack, struct stack_home *home)
{
    if (stack->home != home)
        move_home(stack, home);
    hot.top = stack->top;
    hot.clock = stack->clock;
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

void stack_close_above(struct frame *frame)
{
    for (; hot.top != frame && !frame_is_root(hot.top); hot.top = hot.top->previous) {
        hot.top->reopened = false;
        // The clock stands still during a pause, and where calls are not timed.
        if (hot.top->start != hot.clock && !hot.top->node->hidden)
            hot_note_duration(hot.top->node->counters, hot.clock - hot.top->start);
    }
}

struct frame *stack_bottom(const struct stack *stack, const struct frame *top)
{
    if (frame_is_root(top))
        return NULL;
    while (top->interrupted != NULL && !frame_is_root(top->interrupted))
        top = top->interrupted;
    return top->interrupted != NULL ? stack->root.handler : stack->root.next;
}

struct frame *stack_host(struct frame *frame)
{
    while ((frame->node->flags & TRACE_RECORD_INLINED) && !frame_is_root(frame->previous))
        frame = frame->previous;
    return frame;
}
