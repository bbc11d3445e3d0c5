// What libcprof_heap and libcprof_locks call in libcprof.
//
// Any thread or signal handler may call, at any time. errno is kept.
#ifndef CPROF_PROBES_ENTRIES_H
#define CPROF_PROBES_ENTRIES_H

#include <stdbool.h>
#include <stddef.h>

#include "runtime/hot/caller.h"
#include "trace_format.h"

#pragma GCC visibility push(default)

// Does a wrapper's own work with signals blocked, so that what it calls is not counted.
void cprof_hook_work_unseen(void (*work)(void *state), void *state);

struct heap_setup {
    uintptr_t first_break; // the program's break, before any allocation
    uintptr_t exit;        // libc's function
    uintptr_t malloc;      // the next one
    uintptr_t wrappers;    // an address in their library
    bool is_glibc;         // the next malloc
    const char *rival;     // the file of a malloc that is found before the wrapper, or NULL
};

// Once, when libc is ready. Blocks are followed before this too, but not counted.
void cprof_hook_heap_start(const struct heap_setup *setup);

void cprof_hook_heap_allocate(const void *block, size_t size, const struct caller *caller);

// Before the allocator has the block back. If `must_be_known`, one that is not is reported.
void cprof_hook_heap_free(const void *block, bool must_be_known);

// The program has asked how large the block really is, and may now use all of it.
void cprof_hook_heap_measure(const void *block);

// After the program has mapped anonymous memory. `code` is the address that asked for it.
void cprof_hook_heap_map(uintptr_t start, size_t size, uintptr_t code);

// Before it unmaps any memory. Returns the `code` that had mapped it, or 0.
uintptr_t cprof_hook_heap_unmap(uintptr_t start, size_t size);

// A block that is being resized.
struct heap_move {
    uint64_t owner, size, era;
    const void *block;
};

// These bracket a realloc. `block` is NULL if there is no new one, and then `kept` says whether
// the old one is still there.
void cprof_hook_heap_begin_move(struct heap_move *move, const void *old, bool must_be_known);
void cprof_hook_heap_end_move(const struct heap_move *move, const void *block, size_t size,
                              bool kept, const struct caller *caller);

// Once, when libc is ready. `wrappers` is an address in their library.
void cprof_hook_locks_start(uintptr_t wrappers);

struct open_wait {
    struct trace_row *row;
    uint64_t began_ns;
    uint64_t paused_ticks; // the process's, by then
    unsigned generation;
};

// A wait is counted as it begins, so that one that never ends is seen. `refused` takes it back.
void cprof_hook_wait_begin(struct open_wait *wait, enum trace_row_kind kind, const void *subject,
                           const struct caller *caller);
void cprof_hook_wait_end(const struct open_wait *wait, bool refused);

void cprof_hook_throw(const struct caller *caller);

#pragma GCC visibility pop

#endif
