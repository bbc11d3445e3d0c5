// Finds the call path of an allocation, a wait or a throw that came through code without hooks.
//
// Each unwound frame is a sample record below that of its caller, or below the innermost call with
// hooks. Recursion is folded as in backtrace.h. Only the owning thread, or its signal handlers, may
// call.
#ifndef CPROF_PROBES_STACK_PATHS_H
#define CPROF_PROBES_STACK_PATHS_H

#include "runtime/hot/caller.h"
#include "runtime/process/slow_path.h"

// The path of the innermost frame, given that the shadow stack is right. With `has_host`, it begins
// with the callers of the outermost call. Needs no signals blocked, and is NULL if anything is new.
struct node *stack_path_find(const struct caller *caller, bool has_host);

// The same in a pass through the slow path. NULL if memory has run out.
struct node *stack_path_make(const struct slow_path *pass, const struct caller *caller,
                             bool has_host);

// The sample record below a call for one place in its own machine frame; without room, the call's.
struct node *stack_path_of_site(struct thread *thread, struct node *context, uintptr_t site);

// Whether the outermost open call has other callers than the code that starts a thread.
bool stack_has_host(struct thread *thread, const struct caller *caller);

// What a probe charges: a function that ends by jumping to malloc has left the stack, but the block
// is its own. `site` is where the top call made the call that led here.
HOT_INLINE const struct frame *stack_owner(const struct frame *top, uintptr_t site)
{
    const struct frame *ended = top->next;

    return ended != NULL && ended->tail != 0 && ended->node->call_site == site ? ended : top;
}

// The node with this key, unless a library has been unloaded since it was armed.
HOT_INLINE struct node *find_armed(uint64_t context_hash, uintptr_t call_site, uintptr_t hook_site,
                                   uintptr_t function)
{
    struct node *node = hot_find(hot_key(context_hash, call_site, hook_site, function));

    return node != NULL && node->entry.span != 0 ? node : NULL;
}

// Finds or adds it, and arms it. NULL if memory has run out.
struct node *remember_armed(struct node_map *map, const struct node *wanted);

#endif
