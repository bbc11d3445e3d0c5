// One pass of a decoder over a thread's chunks, or over a run of them.
//
// The first pass over all of them notes their moments, so that later passes can skip those that
// cannot matter. A run starts only at a chunk that restates every open call.
#ifndef CPROF_TIMELINE_PASS_H
#define CPROF_TIMELINE_PASS_H

#include "analyzer/base/writer.h"
#include "analyzer/timeline/decode.h"
#include "analyzer/timeline/timeline.h"

struct pass {
    struct recording *recording;
    const struct track *track;
    const struct listener *listener;
    void *context;
    const struct writer *out; // the pass stops early if this fails; or NULL
};

// Of a track's chunks.
struct chunk_range {
    size_t first, end;
};

struct faults {
    bool is_damaged;
    int64_t surplus; // of calls, over what their records counted
};

// The calls that are open at the range's start are restated, and those at its end are lost. No gap
// is told at either.
struct faults pass_over(const struct pass *pass, struct chunk_range range);

// A range that starts before the first moment and ends after the second, as far as the track does.
// All of its chunks, until the track `is_indexed`.
struct chunk_range chunks_between(const struct recording *recording, const struct track *track,
                                  int64_t since_ns, int64_t until_ns);

// In ticks.
struct waited {
    int64_t blocked, preempted;
};

// Adds the note and returns true, if it is of a wait.
bool waited_take_note(struct waited *waited, const struct trace_note_event *note);

// Whether there is a note for every wait, up to the moment at which a call ends in this way.
bool notes_all_waits(const struct recording *recording, const struct track *track,
                     enum call_end how);

#endif
