// Light mode's counting. A call is counted in one of three places, each of which finds a record of
// the thread's own:
//
// - A stub at its call site, if it is direct: see stubs.h.
// - The callee's entry hook, by its return address.
// - The exit hook before a tail jump that has no stub. The callee's entry hook then counts the call
//   again, for the return address of the frame, so the exit hook takes that count back beforehand.
//   Nothing is passed from one hook to the other, and a signal between them does no harm.
//
// Only the owning thread calls. Signals must be blocked, except for the inline functions.
#ifndef CPROF_PAIRS_PAIRS_H
#define CPROF_PAIRS_PAIRS_H

#include "runtime/code/site_cache.h"
#include "runtime/pairs/counter_tables.h"
#include "runtime/record/records.h"

struct pairs {
    struct records *records;
    struct site_cache *sites;
    struct counter_tables tables;
    bool was_interrupted;          // see pairs_note_interruption
    bool paused, was_paused;       // in this pass, and in the one before
    struct unbound_call *unbound;  // through PLT entries that the loader had yet to bind
    uint64_t unloads_seen;         // when those were made
    bool wants_next_hook;          // to come to the slow path
    struct trace_counters ignored; // for the calls that another hook counts, or none is to
};

struct jump {
    uintptr_t address; // of the instruction
    uintptr_t target;  // which it names
    uintptr_t return_address;
};

// On x86-64 the assembly does the same as the next three.

HOT_INLINE struct node *pairs_find(uint64_t key)
{
    struct node *node = hot_find(key);

    return node != NULL && node->entry.span != 0 ? node : NULL;
}

HOT_INLINE bool pairs_enter_quickly(const struct call *call, unsigned mode)
{
    struct node *node = pairs_find(hot_key(0, call->call_site, call->hook_site, call->function));

    if (node != NULL && mode == MODE_PAIRS)
        node->counters->calls++;
    if (node != NULL && node->is_watched)
        hot.watched_record = node->id;
    return node != NULL;
}

HOT_INLINE bool pairs_jump_quickly(const struct jump *jump, unsigned mode)
{
    uint64_t key = hot_key(KEY_OF_TAIL_CALL, jump->return_address, jump->address, jump->target);
    struct node *node = mode != MODE_SLOW ? pairs_find(key) : NULL;

    if (node != NULL && mode == MODE_PAIRS) {
        node->counters->calls++;
        --*node->counted_twice;
    }
    return node != NULL;
}

void pairs_start(struct pairs *pairs, struct records *records, struct site_cache *sites);

// At the start of each pass through the slow path.
void pairs_begin_pass(struct pairs *pairs, bool paused);

// In a pass that a signal began, which may lie between a tail jump's two hooks. If a pause has
// begun or ended, the next hook then learns of that too.
void pairs_note_interruption(struct pairs *pairs);

// After a library has been unloaded.
void pairs_forget_libraries(struct pairs *pairs);

// Each counts one call, unless a hook that is yet to run will, and lets the hot path count the
// next.
void pairs_enter(struct pairs *pairs, const struct call *call);
void pairs_jump(struct pairs *pairs, const struct jump *jump);
void pairs_stub(struct pairs *pairs, const struct stub *stub);

// Has the exit hooks of the function at `target` run in this thread, as a watched call has jumped
// there. The second tells whether they do, and needs no signals blocked.
void pairs_keep_exits(struct pairs *pairs, uintptr_t target);

HOT_INLINE bool pairs_keeps_exits(uintptr_t target)
{
    return pairs_find(hot_key(context_hash_of(NULL), target, SITE_OF_KEPT_EXITS, 0)) != NULL;
}

#endif
