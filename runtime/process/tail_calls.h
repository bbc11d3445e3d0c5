// Tail calls under gcc's -mfentry hooks, where a function runs its exit hook and then jumps.
//
// If calls are timed and the jump leads to a function with hooks, the call stays open, so that its
// duration holds its callee's. The two frames then have one stack pointer, and form a *chain* that
// ends at one return. Otherwise the call ends at the jump: where calls are not timed, in a chain of
// LONGEST_CHAIN, which could else grow without end, and at a jump to code without hooks, whose
// return cannot be seen. That last is a *jump out*, and its chain's records are marked.
//
// Either way the frame above the top has the jump's target in `tail` until that is entered. Its
// `sp` is 0 if it is the top call that jumped, and otherwise it is the frame of the call that did.
//
// The assembly follows common jumps itself, but only to a target that the C has looked at: it could
// be a thunk, say. `hot.known_targets` is a direct-mapped table of those, in which one that keeps a
// call open has its bits inverted.
#ifndef CPROF_PROCESS_TAIL_CALLS_H
#define CPROF_PROCESS_TAIL_CALLS_H

#include "runtime/record/stack.h"

// These two touch no vector register, and need no slow path.

// The frame of the call that jumped to the function being entered, or NULL. `next` is above the
// top.
struct frame *tail_caller(struct frame *next, const struct call *call);

// The hot path for an exit. `tail` is as for dispatch_exit. False leaves the rest to tail_exit.
bool tail_exit_quickly(const struct call *call, uintptr_t tail, unsigned mode);

// On the slow path: ends the innermost native call, or keeps it open for the function at `tail`.
void tail_exit(struct stack *stack, uintptr_t tail);

// Whether the top call has jumped through a PLT entry that was not bound, so that it is not known
// yet whether that was a jump out. The thread's next hook must then take the slow path.
bool tail_is_undecided(void);

// At the slow path's start, before any time is charged: ends such a call, if it did jump out. Also
// closes a frame that was opened again for a callback, as the code it jumped to may have returned
// long ago.
void tail_settle(struct stack *stack);

#endif
