// A thread's timeline as reports want it: filtered, named, and in nanoseconds.
#ifndef CPROF_TIMELINE_WALK_H
#define CPROF_TIMELINE_WALK_H

#include "analyzer/timeline/pass.h"

enum step_kind {
    STEP_BEGIN,
    STEP_END,
    STEP_GAP,
    STEP_MARK,
    STEP_COUNTER,
    STEP_BLOCKED, // this and the next end a wait of `duration_ns`
    STEP_PREEMPTED,
    STEP_ARGUMENTS, // of the call that began last; they may come again
    STEP_CPU_NS,    // this and the next two are of the whole process
    STEP_RESIDENT_BYTES,
    STEP_PAGE_FAULTS,
};

// Beginnings and ends nest and are in order of time, as decode.h promises.
struct step {
    enum step_kind kind;
    uint32_t depth; // how many of the calls that are shown enclose it
    int64_t at_ns;  // on the shared axis, overhead included

    // Of a call.
    uint32_t function, path;
    enum trace_opening opening;

    // Of its end.
    bool is_doubtful;     // its duration is within the doubt of the overhead removed
    bool is_cut;          // its duration is a lower bound: it may have gone on after a tail call
    bool is_fragment;     // see struct call_entry
    bool began_in_pause;  // one kind of fragment
    bool entered_earlier; // than `entered_ns`
    enum call_end how;
    int64_t began_ns;                 // `at_ns` of its beginning
    int64_t entered_ns;               // of the call as a whole, which a pause may have suspended
    int64_t duration_ns;              // overhead left out; 0 with CALL_GOES_ON
    int64_t blocked_ns, preempted_ns; // since its beginning
    bool knows_waits;                 // those are all of the call's
    int64_t start;                    // by its stack's clock
    uint64_t entered_ticks, ticks;    // `entered_ns` and `at_ns`, by the trace's clock

    // Of a watched call's arguments and of its end; else NULL. It lasts only for this step.
    const struct call_values *values;

    // Of a mark or a counter.
    const char *name;
    int64_t value;
};

struct walk {
    const struct timeline *timeline;
    struct recording *recording;
    const struct track *track;
    void (*take)(void *context, const struct step *step);
    void *context;

    size_t depth;             // leaves out calls with this many shown around them; 0 for none
    const bool *functions;    // the only ones to show, or NULL
    bool shows_all_counters;  // even those that a call left out has set
    const struct writer *out; // the walk stops early if this fails; or NULL
};

// A thread that the filters drop has only its counters. Under an excerpt of one call, only that
// call and those inside it are shown. An excerpt's span merely spares chunks: see excerpt.h.
struct faults walk_track(const struct walk *walk);

// Whether the filters keep the calls of a record.
bool walk_shows_record(const struct timeline *timeline, const struct track_record *record);

#endif
