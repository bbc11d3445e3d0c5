// Brings a shared trace up to date with the sampler's threads and their trees.
//
// Room is not always to be had at once, so what is left undone is done by a later call.
#ifndef CPROF_SAMPLER_TREE_WRITER_H
#define CPROF_SAMPLER_TREE_WRITER_H

#include "tools/sampler/event_rows.h"
#include "tools/sampler/sample_tree.h"

struct record_batch {
    uint64_t offset;
    uint32_t first_id, capacity;
};

// A tree, and where its records are. It may pass from a thread that has ended to a new one.
struct written_tree {
    struct sample_tree samples;
    ARRAY(struct record_batch) batches;
    uint32_t count;         // of records written
    struct event_rows rows; // at its records
};

struct written_thread {
    struct trace_thread fields; // the caller's to keep, but for the segment's head and the count
    uint64_t offset;            // of its segment, or 0
    struct written_tree tree;
    struct event_rows rows; // at no record
};

// All zeros but for `trace` is new.
struct tree_writer {
    struct shared_trace *trace;
    uint32_t threads, modules; // written so far
    struct map names;          // the ids of the kernel's functions, by their names' addresses
    bool has_events;           // their list is written
    bool lacks_names;          // a record has had to wait for one, since the caller last reset this
    bool is_patient;           // it waits for those names to be read
};

void tree_writer_free(struct tree_writer *writer);

// Returns whether the trace has this list, which must always be the same.
bool tree_writer_list_events(struct tree_writer *writer, const struct event_list *list);

// Returns whether all is written. A thread that has ended is then sealed.
bool tree_writer_update(struct tree_writer *writer, struct written_thread *thread);

// Lets `heir`, which has nothing written yet, count on in the records of a thread that is sealed.
void tree_writer_hand_over(struct tree_writer *writer, struct written_thread *ended,
                           struct written_thread *heir);

void written_tree_free(struct written_tree *tree);

#endif
