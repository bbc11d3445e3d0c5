#include "runtime/hot/epoch.h"

#include <time.h>

#include "runtime/hot/hot_layout.h"

struct epoch epoch;
struct unloads unloads;

void epoch_advance(void)
{
    uint64_t seen = __atomic_load_n(&epoch.value, __ATOMIC_RELAXED);

    while (seen != 0 && !__atomic_compare_exchange_n(&epoch.value, &seen, seen + MODE_LIMIT, true,
                                                     __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        continue;
}

void unloads_begin(void)
{
    __atomic_fetch_add(&unloads.under_way, 1, __ATOMIC_SEQ_CST);
    epoch_advance();
    // In a forked child that has not started recording, the readers were the parent's.
    while (__atomic_load_n(&unloads.readers, __ATOMIC_SEQ_CST) > 0 && epoch.value != 0)
        SYSTEM(nanosleep, &(struct timespec){.tv_nsec = 1000}, NULL);
}

void unloads_end(void)
{
    __atomic_fetch_add(&unloads.count, 1, __ATOMIC_SEQ_CST);
    __atomic_fetch_sub(&unloads.under_way, 1, __ATOMIC_SEQ_CST);
    epoch_advance();
}

bool unloads_begin_reading(uint64_t *unloads_seen)
{
    uint64_t before = *unloads_seen;

    __atomic_fetch_add(&unloads.readers, 1, __ATOMIC_SEQ_CST);
    bool unloading = __atomic_load_n(&unloads.under_way, __ATOMIC_SEQ_CST) > 0;

    *unloads_seen = __atomic_load_n(&unloads.count, __ATOMIC_SEQ_CST);
    return !unloading && *unloads_seen == before;
}

void unloads_end_reading(void)
{
    __atomic_fetch_sub(&unloads.readers, 1, __ATOMIC_SEQ_CST);
}
