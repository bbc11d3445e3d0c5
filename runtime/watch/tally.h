// One thread's sums of one watched function's calls. They are in the trace at every moment.
#ifndef CPROF_WATCH_TALLY_H
#define CPROF_WATCH_TALLY_H

#include "runtime/watch/value_rows.h"
#include "runtime/watch/watches.h"

struct tally {
    struct watch *watch;
    const void *owner;           // stands for its thread; NULL while it is spare
    struct tally *next;          // of that thread's, or of the spare ones
    struct trace_tally *segment; // NULL if there was no room: its calls are dropped
    unsigned generation;         // of the watches
    unsigned parameter_count;
    struct value_rows *parameters;
};

// These two need the watches' lock. The first gives a spare one or a new one, or NULL.
struct tally *tally_take(struct watch *watch, const void *owner);
void tally_give_back(struct tally *tally);

// Adds a call that has ended. It may need new rows, and so the watches' lock and `may_add`. Without
// those it then returns false, with the call not added.
bool tally_add(struct tally *tally, const struct watched_call *call, bool may_add);

#endif
