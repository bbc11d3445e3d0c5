// The merging of one thread: what its calls and its samples share.
#ifndef CPROF_LOAD_THREAD_MERGE_H
#define CPROF_LOAD_THREAD_MERGE_H

#include "analyzer/load/merge.h"

struct thread_merge {
    struct merger *merger;
    struct profile *profile;
    const struct trace_header *header;
    struct image_thread *source;
    uint32_t thread;
    enum timing timing;
    enum metric metric; // that the records' `self` is in
    size_t first_tally, first_edge;
    uint32_t *hook_places, *paths; // by record
    bool *is_needed;               // by record: it has figures, or one below it has
    bool has_cpu;                  // its CPU time is told from its waiting
    bool has_dropped, hides_open_calls, was_paused;
};

// Finds or adds the path, and the thread's tally for it.
uint32_t merge_enter_path(struct thread_merge *work, struct path path);

uint32_t merge_enter_marker(struct thread_merge *work, const char *name);

// The thread's tally for a path that it has entered.
uint32_t merge_tally(struct thread_merge *work, uint32_t path);

// The path of the record's parent, or NONE at the root.
uint32_t merge_caller_path(struct thread_merge *work, const struct trace_record *record);

// A record's `self` in the units of the thread's metric.
int64_t merge_weight(const struct thread_merge *work, int64_t self);

void merge_add_values(struct thread_merge *work, uint32_t path,
                      const struct trace_counters *counters);
void merge_add_edge(struct thread_merge *work, struct edge edge,
                    const struct trace_counters *counters);

// Adds the samples and the probes' rows, once all the calls are in.
void merge_samples(struct thread_merge *work);

// Adds a row's values at `place`: a path, and its sites, which may be NONE.
void merge_row(struct thread_merge *work, const struct trace_row *row, struct hit place);

// Adds the profile's thread, once the records are repaired.
void merge_describe_thread(struct thread_merge *work, uint32_t process);

#endif
