// The memory that the scan starts from: all that the program can have written, but the allocator's
// own and the dead parts of stacks. In doubt, memory is a root.
#ifndef CPROF_HEAP_ROOTS_H
#define CPROF_HEAP_ROOTS_H

#include "runtime/heap/pages.h"
#include "runtime/probes/entries.h"
#include "trace_holdings.h"

struct root {
    uintptr_t start, end;
    enum trace_holding_kind kind;
    bool is_libc; // whose allocator points at the headers of free blocks
};

typedef BUFFER(struct root) root_buffer;

// Lets the scan know the calling thread's stack once the thread has ended.
void roots_mark_stack(void);

// The world must be stopped, the program's own mappings held, and the scan's other buffers not made
// yet. Nothing may be unmapped until the scan is over, so the caller frees `maps`. Returns why it
// failed, or NULL.
const char *roots_find(root_buffer *roots, text_buffer *maps, struct pages *pages,
                       const struct heap_setup *setup, uintptr_t own_sp);

#endif
