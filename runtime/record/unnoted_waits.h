// The waits that a thread has yet to note on its timeline.
//
// Under a minimum duration, a note for each would soon outweigh the calls. So waits are kept back,
// and those that lie in the same open calls are added up. Only on the slow path.
#ifndef CPROF_RECORD_UNNOTED_WAITS_H
#define CPROF_RECORD_UNNOTED_WAITS_H

#include <stdint.h>

enum { MOST_UNNOTED_WAITS = 8 };

struct unnoted_wait {
    uint64_t ticks; // a moment in its call
    uint64_t blocked, preempted;
};

// All zeros is none.
struct unnoted_waits {
    unsigned count;
    struct unnoted_wait items[MOST_UNNOTED_WAITS]; // the oldest first
};

// Adds a wait of the top call's. There must be room for it.
void unnoted_waits_add(struct unnoted_waits *waits, struct unnoted_wait wait);

#endif
