// The epoch is one word that every hook compares with its thread's copy. Changing it sends every
// thread through the slow path once. Any thread may call these.
#ifndef CPROF_HOT_EPOCH_H
#define CPROF_HOT_EPOCH_H

#include "runtime/os/system.h"

// Whole pages of zero-initialized data are anonymous memory, which the kernel wipes at a fork.
struct epoch {
    _Alignas(ARCH_LARGEST_PAGE) uint64_t value; // a multiple of MODE_LIMIT
    struct lock start_lock;
};

struct unloads {
    int under_way; // how many threads are unloading a library now
    uint64_t count;
    int readers; // how many threads are reading libraries that they are not running in
};

extern HIDDEN struct epoch epoch;
extern HIDDEN struct unloads unloads;

// False until the process has tried to make its trace, and again in a forked child.
HOT_INLINE bool epoch_has_begun(void)
{
    return __atomic_load_n(&epoch.value, __ATOMIC_ACQUIRE) != 0;
}

void epoch_advance(void);

// Bracket the unloading of a library. In between, and once after, no thread trusts an address.
void unloads_begin(void);
void unloads_end(void);

// Bracket the reading of libraries by addresses noted earlier; an unload waits for the end. Returns
// false if one is under way, or has come since `*unloads_seen`. Signals must be blocked.
bool unloads_begin_reading(uint64_t *unloads_seen);
void unloads_end_reading(void);

#endif
