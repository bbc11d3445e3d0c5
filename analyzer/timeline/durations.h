// Fills the profile's tables of durations, bins and slow calls from a timeline's steps.
#ifndef CPROF_TIMELINE_DURATIONS_H
#define CPROF_TIMELINE_DURATIONS_H

#include "analyzer/timeline/inspect.h"
#include "analyzer/timeline/walk.h"

struct duration_request {
    const bool *functions; // by function: the only ones to time. Or NULL
    bool ranks_together;   // else each function has a ranking of its own
    size_t slow_calls;     // how many to keep of each ranking; at least 1
    // Otherwise one process gets the rows of all, so that memory does not grow with their number.
    bool keeps_processes_apart;

    // By function, or NULL for none: whose slow calls get parts. Of each ranking, only the first
    // `calls_with_parts` do, and the one that has the number `picked_call`, from 1.
    const bool *functions_with_parts;
    size_t calls_with_parts, picked_call;
};

struct duration_recorder *durations_begin(const struct timeline *timeline, struct profile *profile,
                                          struct duration_request request);

// Before its threads. It takes what the runtime summed and kept of the watched functions.
void durations_begin_process(struct duration_recorder *recorder, struct recording *recording);

// For each thread in turn: the first, the second with each of its steps, and the third.
void durations_begin_thread(struct duration_recorder *recorder, const struct track *track);
void durations_take_step(struct duration_recorder *recorder, const struct step *step);
void durations_end_thread(struct duration_recorder *recorder, bool has_gaps);

// Frees the recorder. `calls` gets an item for each slow call, in the order of their rows.
void durations_end(struct duration_recorder *recorder, struct sought_calls *calls);

#endif
