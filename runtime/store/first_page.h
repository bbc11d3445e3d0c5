// The trace's header and first segments, at an address that is fixed when the library is linked.
//
// The page can be read at every instant, and holds zeros while there is no trace. In a forked child
// it is still the parent's until store_open: write to it only in a process that is recording.
#ifndef CPROF_STORE_FIRST_PAGE_H
#define CPROF_STORE_FIRST_PAGE_H

#include "runtime/os/arch.h"
#include "runtime/run/trace_create.h"

// What follows `outcome` on the page is other segments, which are not used through it.
struct first_page {
    _Alignas(ARCH_LARGEST_PAGE) struct trace_header header;
    struct trace_control control;
    _Alignas(TRACE_ALIGNMENT) struct trace_outcome outcome;
};

extern HIDDEN struct first_page store_first_page;

// Of TRACE_PROCESS_*. Another thread may be changing them.
static inline uint32_t first_page_flags(void)
{
    return __atomic_load_n(&store_first_page.header.flags, __ATOMIC_RELAXED);
}

static inline void first_page_set_flag(enum trace_process_flag flag)
{
    __atomic_fetch_or(&store_first_page.header.flags, flag, __ATOMIC_RELAXED);
}

static inline void first_page_clear_flag(enum trace_process_flag flag)
{
    __atomic_fetch_and(&store_first_page.header.flags, ~(uint32_t)flag, __ATOMIC_RELAXED);
}

// For a new trace: takes the header from `settings`, further `flags` and what the system knows.
void first_page_fill(const struct trace_header *settings, uint32_t flags, uint64_t counted_by);

// These carry a pause over to a forked child. They take no lock; the second is for the child.
void first_page_before_fork(void);
void first_page_after_fork(void);

#endif
