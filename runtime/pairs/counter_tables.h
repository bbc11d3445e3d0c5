// A thread's tables that lead from each stub's index to the counter that it is to increment.
//
// An entry is NULL until the thread has been through the slow path for that stub, and again in a
// forked child, where the kernel wipes the tables. A pause has tables of its own, whose counter is
// not in the trace. A table that is outgrown stays, as a signal may have interrupted a stub in it.
// Only the owning thread calls, with signals blocked; once it is gone, any one thread may.
#ifndef CPROF_PAIRS_COUNTER_TABLES_H
#define CPROF_PAIRS_COUNTER_TABLES_H

#include "runtime/code/stubs.h"

// All zeros is none.
struct counter_tables {
    uint64_t **tables[2][SIZE_CLASSES]; // by whether the thread is paused
    bool trusts_libraries;              // some entry is for a stub of a library's
    bool skips_hooks;                   // some entry is for a stub that leaves a hook out
};

// Without memory for the table, it does nothing.
void counter_tables_set(struct counter_tables *tables, bool paused, const struct stub *stub,
                        uint64_t *counter);

// Hands the right table to the stubs. False if there is none that is large enough.
bool counter_tables_publish(const struct counter_tables *tables, bool paused);

void counter_tables_forget(struct counter_tables *tables, const struct stub *stub);

// After an unload: a library that comes back has to be patched again.
void counter_tables_forget_libraries(struct counter_tables *tables);

// Takes the counters from the stubs that leave a hook out.
void counter_tables_keep_entries(struct counter_tables *tables);

void counter_tables_release(struct counter_tables *tables);

#endif
