// Keeps the current stack's named frames in light mode: see named_frames.h.
//
// The calling thread has been through the slow path since the epoch last changed. Only
// open_names_make_room needs signals blocked.
#ifndef CPROF_PROCESS_OPEN_NAMES_H
#define CPROF_PROCESS_OPEN_NAMES_H

#include "runtime/hot/caller.h"
#include "runtime/process/thread.h"

// What a named frame is looked for by. A region has no `code`, and may be wanted by no `name`.
struct wanted {
    uint32_t name;
    uintptr_t code;
};

// Code may have been moved or removed since it was entered.
static inline bool wanted_is(struct wanted wanted, uint32_t name, uintptr_t code)
{
    return (code != 0) == (wanted.code != 0) &&
           (name == wanted.name || (wanted.code != 0 ? code == wanted.code : wanted.name == 0));
}

static inline struct named_frames *open_names(void)
{
    return &hot.thread->stack->named;
}

// Whether the next one needs no more room, or will get none.
static inline bool open_names_are_ready(void)
{
    return open_names()->count < open_names()->capacity || open_names()->unkept != 0;
}

void open_names_make_room(void);

void open_names_add(const struct caller *caller, struct wanted wanted);

// The innermost that matches. With generated code, also all that has been entered since.
void open_names_remove(struct wanted wanted);

// End those that a jump from here to `target` will leave, and those that an exception has left.
void open_names_before_jump(const struct caller *target);
void open_names_after_catch(const struct caller *catcher);

#endif
