// The objects that threads waited for, each with the stacks that waited.
#ifndef CPROF_VIEWS_LOCKS_H
#define CPROF_VIEWS_LOCKS_H

#include "analyzer/model/profile.h"

struct waiting {
    int64_t count, ns, longest_ns;
};

// A global is one lock in all processes; any other is of one process.
struct lock_row {
    const struct wait *first; // that says which object it is
    uint32_t process;         // NONE for a global
    struct waiting waiting;
    size_t first_waiter, waiter_count;
};

struct waiter {
    const struct wait *first; // that has its stack, site and kind
    uint32_t lock;            // equal for the waiters of one lock
    struct waiting waiting;
};

struct lock_table {
    ARRAY(struct lock_row) locks; // longest total wait first
    ARRAY(struct waiter) waiters; // each lock's are together, in that order too
};

void lock_table_build(struct lock_table *table, const struct profile *profile);
void lock_table_free(struct lock_table *table);

// "table_lock", "app+0x4040" or "0x5581c3a0". The caller frees it.
char *lock_name(const struct profile *profile, const struct lock_row *lock);

// "mutex", "rwlock" or "condition".
const char *lock_type(const struct lock_row *lock);

#endif
