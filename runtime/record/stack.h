// A shadow stack: the open calls of a thread or of a fiber.
//
// A thread has one current stack, whose top and clock are in `hot`. A stack that is not current
// belongs to whoever holds it. Signals must be blocked.
#ifndef CPROF_RECORD_STACK_H
#define CPROF_RECORD_STACK_H

#include "runtime/code/named_frames.h"
#include "runtime/hot/frames.h"
#include "runtime/record/records.h"

enum { DEPTH_LIMIT = 2000000 };

// The records that a stack's frames point into. They are not freed while a stack needs them.
struct stack_home {
    struct records *records;
    unsigned stacks;
};

// An entry in the index of suspended stacks.
struct stack_link {
    uintptr_t end, return_address; // of a machine frame
    struct stack *stack;
    struct stack_link *next;
};

struct stack {
    struct frame root;
    struct frame *top;
    int64_t clock;
    struct stack_home *home;
    struct arena arena;
    uint32_t frame_count;
    bool is_explicit; // the program says when it switches to it
    bool left_in_pause;
    struct named_frames named; // in light mode, which has no other frames
    struct stretch {
        uintptr_t low, high;
    } walked; // of the real stack: a long walk has shown that it is all one piece

    // While it is among the suspended stacks.
    uint64_t ticket;
    bool awaited; // by a call that holds its ticket
    struct stack **superseded;
    struct stack_link links[2];
};

// NULL if memory has run out.
struct stack *stack_create(void);

// Its open calls keep their self time, but get no duration.
void stack_destroy(struct stack *stack);

// Takes over each watched call that is open on a stack as that is destroyed.
extern HIDDEN void (*stack_abandon_watched)(struct watched_call *call);

// Saves what `hot` holds of the current stack.
void stack_suspend(struct stack *stack, bool in_pause);

// Makes `stack` current. If it last ran elsewhere, its open calls move to `home`'s records.
// `in_pause` tells that timed calls are paused.
void stack_resume(struct stack *stack, struct stack_home *home, bool in_pause);

// The current stack's clock stands still in a pause, so the calls that start at it are those
// entered there. This moves the clock on while an earlier call would pass for one.
void stack_begin_pause(void);

// Before the current stack's clock moves again after a pause: keeps the durations of the calls that
// were entered meanwhile apart from those of counted calls.
void stack_end_pause(struct stack *stack);

// In a forked child: does the same for the calls that it has inherited, which its parent counted.
void stack_disown_calls(struct stack *stack, bool in_pause);

// The frame for a call from the top of the current stack. NULL, and why, if there can be none.
struct frame *stack_next_frame(struct stack *stack, bool in_handler, enum trace_loss *loss);

// Opens a call in that frame.
void stack_push(struct frame *frame, struct node *node, const struct call *call);

// Ends the calls above `frame` on the current stack.
void stack_close_above(struct frame *frame);

// Ends one call on the current stack. Those above it move down, and go on under its caller.
void stack_remove(struct stack *stack, struct frame *frame);

// The outermost open call that runs in a machine frame, or NULL.
struct frame *stack_bottom(const struct stack *stack, const struct frame *top);

#endif
