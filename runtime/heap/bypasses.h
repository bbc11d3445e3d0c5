// Watches for signs that the program allocates without going through the heap's wrappers.
//
// Modules and mappings are looked at every few milliseconds while calls are timed or sampled, or a
// program without hooks allocates; at dlclose and munmap; and at the end.
#ifndef CPROF_HEAP_BYPASSES_H
#define CPROF_HEAP_BYPASSES_H

#include "runtime/probes/entries.h"
#include "trace_unseen.h"

// Once, when libc is ready.
void bypasses_prepare(const struct heap_setup *setup);

// The steps of the heap's `struct probe`.
void bypasses_start(bool forked);
void bypasses_refresh(void);
void bypasses_review(void);

// For a sign that has no module. Any thread or signal handler may call.
void bypasses_note(enum trace_unseen_cause cause);

// As cprof_hook_heap_unmap.
uintptr_t bypasses_unmap(uintptr_t start, size_t size);

// A pool has reported a block here, so the mapping's memory is accounted for.
void bypasses_note_pool(uintptr_t address);

#endif
