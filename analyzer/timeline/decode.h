// Turns a thread's events into calls, a chunk at a time. Its memory does not grow with the events.
//
// Whatever the chunks hold, the listener hears only of records that are calls, each call that
// begins also ends, calls nest, and their moments never go backwards. Times are ticks.
#ifndef CPROF_TIMELINE_DECODE_H
#define CPROF_TIMELINE_DECODE_H

#include "analyzer/timeline/track.h"
#include "trace_timeline.h"
#include "trace_watch.h"

enum call_end {
    CALL_ENDED,
    CALL_SUSPENDED,  // it may begin again, as continued
    CALL_UNFINISHED, // it was open when the thread was last known to be alive
    CALL_LOST,       // in a gap; it may begin again, as restated
    CALL_GOES_ON,    // past the end of an excerpt; the decoder never says this
};

// What is known of how a call began. It outlasts a pause.
struct call_entry {
    uint64_t ticks;
    bool is_earlier; // than `ticks`, by an unknown time
    // Its entry was not counted here: it came before a fork or in a pause, or the call has ended in
    // a jump and is open again only as a callback's caller.
    bool is_fragment;
};

// What the events have told of a watched call's values. Sizes are 0 for what they have not.
struct noted_values {
    int64_t start;
    uint32_t level;
    uint16_t watch, arguments_size, result_size;
    uint8_t arguments[TRACE_ARGUMENTS_ROOM], result[TRACE_RESULT_ROOM];
};

struct call_beginning {
    uint32_t record;
    enum trace_opening opening;
    uint64_t ticks;
    int64_t start, clock; // by its stack's clock: its entry, and where it goes on from
};

struct call_ending {
    enum call_end how;
    uint64_t ticks;
    int64_t start;       // by its stack's clock
    int64_t duration;    // so far, with overhead left out; noise can make it negative
    int64_t inner_calls; // those that were seen
    bool is_cut;         // it may have gone on after a tail call
    struct call_entry entry;
    const struct noted_values *values; // or NULL
};

struct listener {
    void (*begin)(void *context, const struct call_beginning *beginning);
    void (*end)(void *context, const struct call_ending *ending);
    void (*note)(void *context, const struct trace_note_event *note);
    void (*gap)(void *context, uint64_t ticks); // events are missing beside this moment
    void (*arguments)(void *context,
                      const struct noted_values *values); // of the top call; optional
};

struct open_call {
    int64_t start;
    int64_t entries_before;
    uint32_t level;
    uint32_t record; // or 0 if it is unknown
    uint32_t jumps;  // the tail calls that led to it, one after another
    bool is_told;    // the listener takes it to be open
    bool is_cut;     // an event says that it ends at a tail call
    struct call_entry entry;
};

// Zeroed, but for the first group.
struct decoder {
    const struct track *track;
    const struct trace_header *header;
    bool may_be_torn; // it was read or copied while it was being written
    const struct listener *listener;
    void *context;

    int64_t entries, *entries_of; // in all, and by record
    bool has_gaps, is_damaged;
    bool is_restated_whole; // the last chunk said all that was known when it began

    uint64_t ticks, told_ticks;
    uint64_t clock; // signed, but damage must not overflow it
    int64_t entry_cost, exit_cost;
    uint64_t noted_ticks;     // of the last note
    uint64_t suspended_clock; // at the last suspension
    // Under a minimum duration, notes wait here for the late opens of the calls around them.
    ARRAY(struct trace_note_event) notes;
    size_t notes_told;
    ARRAY(struct open_call) calls, held; // the second are those that are to be continued next
    ARRAY(struct noted_values) values;   // by level; some may be of suspended calls
    struct open_call last_opened;        // by an open event
    uint32_t unknown_levels;             // below `calls`
    size_t confirmed;                    // of `calls`, by this chunk's restatements
    uint32_t number;                     // of the last chunk
    bool is_timed, is_broken, has_history, has_suspended, takes_restated, told_gap;
    bool is_at_last_event; // of the thread
};

void decoder_begin(struct decoder *decoder);

// `chunk` is the next of the track's.
void decoder_take(struct decoder *decoder, const struct chunk *chunk, const struct units *units);

// Chunks are left out on purpose, before the next one or after the last: the listener hears of no
// gap there.
void decoder_skip(struct decoder *decoder);

// How many of the entries so far are more than their records counted.
int64_t decoder_surplus(const struct decoder *decoder);

// Ends the open calls and frees the decoder. `is_cut` says that later chunks may have been lost.
void decoder_finish(struct decoder *decoder, bool is_cut);

#endif
