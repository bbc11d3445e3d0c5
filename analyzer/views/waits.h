// Where threads waited, with those that only idled set apart.
//
// An idle thread is not its process's first, and its CPU time is under 1% of the time that it was
// blocked. Besides, it either waited only in calls that it made once, or has under 1% of all
// threads' CPU time. The threads of a group or a pool are judged as one.
#ifndef CPROF_VIEWS_WAITS_H
#define CPROF_VIEWS_WAITS_H

#include "analyzer/model/profile.h"

struct wait_row {
    uint32_t path;
    int64_t ns, calls;
};

// All is zero if the profile lacks METRIC_WAIT, or has too little of it to be worth showing.
struct wait_table {
    ARRAY(struct wait_row) rows; // of the threads that are not idle, the longest first
    int64_t active_ns;           // their sum
    int64_t idle_ns, idle_threads;
    uint32_t idle_function; // in which the idle threads waited the longest
    int64_t preempted_ns;   // of whole threads; 0 unless it shows that the machine was busy
    bool lacks_stacks;      // all of the waiting is in WAITING_MARKER
};

void wait_table_build(struct wait_table *table, const struct profile *profile);
void wait_table_free(struct wait_table *table);

// Whether this much waiting is worth a word, beside this much CPU time.
bool waiting_is_notable(int64_t wait_ns, int64_t cpu_ns);

#endif
