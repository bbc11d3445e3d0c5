// One thread's timeline: its chunks, and what their events need to know of its records.
#ifndef CPROF_TIMELINE_TRACK_H
#define CPROF_TIMELINE_TRACK_H

#include "analyzer/timeline/chunks.h"

// Times are ticks.
struct track_record {
    uint32_t path;        // the profile's; NONE if it is no call, or was left out as empty
    uint32_t context;     // an id, as are the next two
    uint32_t parent;      // as the runtime wrote it
    uint32_t caller;      // the parent, once mended
    uint32_t first_child; // in `children`; the next record's is past the last
    uint16_t flags;
    bool is_call, open_is_exact;
    bool has_tail_callee; // of a context
    int64_t calls, self;
    int64_t open; // how long its open call had lasted, or a lower bound
};

struct track {
    uint32_t thread; // the profile's
    const struct chunk *chunks;
    size_t chunk_count;

    // By id. The first stands for the thread's root, and one more follows the last.
    struct track_record *records;
    uint32_t record_count;
    uint32_t *children;

    uint64_t start_ticks, end_ticks;
    uint64_t last_hook_ticks;
    int64_t tail;     // the time that was recorded after that
    uint32_t current; // the record that ran meanwhile, or 0
    bool has_ended;
    bool may_outlive_end;  // `end_ticks` is noted only now and then, as in light mode
    bool is_in_pause;      // at its last hook
    bool nests_tail_calls; // as the header's flag says
    bool is_renumbered;    // records are lost, so events would name the wrong ones

    // What the survey found.
    bool has_gaps;
    bool is_indexed;    // its chunks have their moments
    bool is_in_excerpt; // the filters keep it, and any excerpt has something of it
    int64_t last_ns;    // of its last call's end
};

// Takes what merging the thread into a profile will change.
void track_begin(struct track *track, const struct image *image, const struct image_thread *thread,
                 const struct chunk_file *file);

// Takes the rest, once it is merged.
void track_complete(struct track *track, const struct image_thread *thread);

// Part of track_begin. `number` is the thread's in the trace.
void track_find_chunks(struct track *track, const struct chunk_file *file, uint32_t number);

void track_free(struct track *track);

// Whether its calls may have ended at a tail call, and so have run for longer than they were timed.
// `jumps` is how many led to the call in question, one after another.
bool track_cuts_calls(const struct track *track, const struct track_record *record, uint32_t jumps);

// The id of the record at this place below `context`, or 0.
static inline uint32_t track_child(const struct track *track, uint32_t context, uint32_t place)
{
    const struct track_record *record = &track->records[context];

    return place < record[1].first_child - record->first_child
               ? track->children[record->first_child + place]
               : 0;
}

#endif
