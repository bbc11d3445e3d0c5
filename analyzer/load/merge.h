// Adds the threads of one image after another to a profile's paths, tallies and edges.
#ifndef CPROF_LOAD_MERGE_H
#define CPROF_LOAD_MERGE_H

#include "analyzer/resolve/resolver.h"

// Threads that counted into the same records. These two figures can be found only for them all.
struct thread_group {
    uint32_t holder; // in the profile
    int64_t overhead_ns, unseen_ns;
};

// Zeroed, but for `resolver`.
struct merger {
    struct resolver *resolver;
    bool keeps_every_record; // so that each has a path, even if pausing left nothing in it
    struct map standings;
    ARRAY(uint32_t) latest_tallies; // by path; NONE until it has one
    ARRAY(struct thread_group) groups;
    struct map group_index; // by process and by the image's number for the group
};

// Says in `process` how the image with this header was measured.
void merger_describe_timing(struct profile *profile, const struct trace_header *header,
                            struct process *process);

// The thread is of the image that the resolver has entered, and its records are changed.
// It has been closed: see closing.h.
void merger_add_thread(struct merger *merger, struct image_thread *thread, uint32_t process);

// For when the profile's tallies have been taken away.
void merger_forget_tallies(struct merger *merger);

void merger_free(struct merger *merger);

#endif
