// The merging of one thread: what its calls and its samples share.
#ifndef CPROF_LOAD_THREAD_MERGE_H
#define CPROF_LOAD_THREAD_MERGE_H

#include "analyzer/resolve/frames.h"
#include "analyzer/resolve/tail_calls.h"

// Threads that counted into the same records. These figures can be found only for them all.
struct thread_group {
    uint32_t holder; // in the profile
    int64_t overhead_ns, unseen_ns, outside_ns, outside_cpu_ns;
};

// Zeroed, but for `resolver`.
struct merger {
    struct resolver *resolver;
    bool keeps_every_record; // so that each has a path, even if pausing left nothing in it
    struct map standings;
    ARRAY(uint32_t) latest_tallies; // by path; NONE until it has one
    ARRAY(struct thread_group) groups;
    struct map group_index; // by process and by the image's number for the group

    // What the pairs of a light image show: see pairs.h.
    struct frames frames;
    struct tail_calls tail_calls;
    struct map library_sites; // by place: the function without hooks that is called there
    struct map root_sites;    // the places where start code makes a thread's first calls
    struct map entered;       // the functions whose hooks counted calls, with the places of those
};

struct thread_merge {
    struct merger *merger;
    struct profile *profile;
    const struct trace_header *header;
    struct image_thread *source;
    uint32_t thread;
    enum timing timing;
    uint32_t metric; // that the records' `self` is in
    size_t first_tally, first_edge;
    uint32_t *hook_places, *paths; // by record
    bool *is_needed;               // by record: it has figures, or one below it has
    bool has_cpu;                  // its CPU time is told from its waiting
    bool has_dropped, hides_open_calls, was_paused;
    ARRAY(struct trace_row) event_rows; // by record: see event_rows.h
};

// Finds or adds the path, and the thread's tally for it.
uint32_t merge_enter_path(struct thread_merge *work, struct path path);

// Likewise; and if the thread had not met it, an edge with no calls.
uint32_t merge_enter_sampled_path(struct thread_merge *work, struct path path);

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

// Adds the weight of samples to the hit's path and, if it has a site, to that line.
void merge_add_hit(struct thread_merge *work, struct hit hit, int64_t self);

// Adds the weight of samples in the hooks.
void merge_add_overhead(struct thread_merge *work, int64_t self);

#endif
