// Decides which record a call counts into, and which context its own callees get.
//
// Contexts form a tree of call paths. Recursion is folded onto a context with the same function
// and the same set of functions on its path, so totals summed over the tree stay exact. The
// path main;even;odd;even appears once, and no deeper. Under a depth limit, a call is folded only
// onto one of the same depth.
//
// Folding straight onto the ancestor would give fewer records. But the total of `odd` would then
// need a counter of its own on the hot path, and would disagree with flame graphs and exports.
//
// Only the owning thread calls, with signals blocked.
#ifndef CPROF_RECORD_RECORDS_H
#define CPROF_RECORD_RECORDS_H

#include "runtime/code/backtrace.h"
#include "runtime/record/batches.h"
#include "runtime/record/node_map.h"
#include "runtime/settings/settings.h"

// A call that reached its caller through code without hooks. If the caller is an inlined call, a
// jump may have left it, and the analyzer can tell that only from a place in its machine frame.
struct callback {
    uintptr_t call_site; // 0 for none
    uintptr_t origin;    // where that frame called the code, which the record gives in its place
};

struct records {
    struct node_map map;
    struct batches batches;
    struct node outside;      // the context of calls at the root
    struct node dropped;      // the context of calls for which the file has no room
    uint32_t mutual_contexts; // of functions that recurse through others
    struct callback callback; // the call that is being entered, if it is one
};

// Whether the hooks read a clock. If not, they only count, and any time comes from samples.
static inline bool calls_are_timed(void)
{
    return settings.timing == TRACE_TIMING_CYCLES;
}

// Light mode: there is no shadow stack, and a record counts a pair of caller and callee.
static inline bool calls_are_pairs(void)
{
    return settings.timing == TRACE_TIMING_LIGHT;
}

void records_start_process(void);

bool records_start(struct records *records, struct arena *arena, struct trace_thread *segment);

// Hands them all to the thread that has this segment.
void records_move(struct records *records, struct trace_thread *segment);

// Finds or makes the node for a call from `context`. `like` gives its addresses and modules, and
// what is known of its frame, and whether a filter hides it; it may be another thread's node. NULL
// if memory has run out.
struct node *records_find(struct records *records, struct node *context, const struct node *like);

// In light mode: finds or makes the node and record of a pair. `like` gives its addresses and
// modules. NULL if memory has run out.
struct node *records_find_pair(struct records *records, const struct node *like, uint16_t flags);

// Finds or makes the node that stands for `node` in an open call that was entered in a pause. It
// has the same context, and a record of its own for that call's duration. Without room, `node`.
struct node *records_find_uncounted(struct records *records, struct node *node);

// Finds or makes the node for samples at an address below `context`; in generated code, for all
// of its range. With TRACE_RECORD_NAMED among `flags`, `address` is the id of a name. NULL if there
// is no room.
struct node *records_find_sample(struct records *records, struct node *context, uintptr_t address,
                                 uint16_t module, uint16_t flags);

// The same for each place of a sampled stack in turn. Returns the last; for `stride`, see
// backtrace_stride.
struct node *records_find_path(struct records *records, struct node *context,
                               const struct backtrace *path, unsigned stride);

// Counts a sample of a whole stack, and returns the stride for it.
unsigned records_next_stride(void);

#endif
