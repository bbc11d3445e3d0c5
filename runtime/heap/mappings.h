// The anonymous memory that the program takes from the system itself, with mmap or sbrk. An
// allocator that goes round the wrappers gets its memory so.
//
// glibc's own calls, for its heaps and for threads' stacks, are not wrapped and never come here.
// Any thread may call, with signals blocked.
#ifndef CPROF_HEAP_MAPPINGS_H
#define CPROF_HEAP_MAPPINGS_H

#include <stdbool.h>
#include <stdint.h>

// The process has a new trace. What the module at `allocator` maps is for the wrappers' blocks.
void mappings_start(uintptr_t allocator);

// `caller` is the code that mapped them.
void mappings_add(uintptr_t start, uintptr_t end, uintptr_t caller);

// While they are still mapped. Returns the `caller` of what was there, or 0.
uintptr_t mappings_remove(uintptr_t start, uintptr_t end);

// The mapping that holds `address`, if any, is no longer counted as resident.
void mappings_note_pool(uintptr_t address);

// Needs no signals blocked, and may be out of date.
bool mappings_are_none(void);

// Notes in the trace how much is resident, if that is a lot. Unless it `is_last`, it does so only
// when that is due, and so may be called often.
void mappings_review(bool is_last);

// In between, no thread can change them.
void mappings_hold(void);
void mappings_let_go(void);

// While they are held. Narrows the range to its lowest part that is one; false if there is none.
bool mappings_find(uintptr_t *start, uintptr_t *end);

#endif
