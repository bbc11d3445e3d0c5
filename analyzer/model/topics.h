// The rows of the tables that only some reports need, and that cost time to make. A loader makes
// those of the topics that it is asked for, and a pack has them all. profile.h's terms apply.
#ifndef CPROF_MODEL_TOPICS_H
#define CPROF_MODEL_TOPICS_H

#include "analyzer/base/array.h"

#include <stdbool.h>
#include <stdint.h>

// Packs store these numbers.
enum topic {
    TOPIC_TIMELINE = 1 << 0,
    TOPIC_HOLDERS = 1 << 1,
    TOPIC_COVERAGE = 1 << 2,
    ALL_TOPICS = (1 << 3) - 1,
};

struct source {
    const char *file; // or NULL
    uint32_t line;    // or 0
};

// A warning that concerns only the reports of one topic.
struct topic_warning {
    uint32_t topic;
    const char *text;
    bool is_loss; // those reports are incomplete
};

// What the timelines leave out, at worst. There is one row if any process has a timeline.
struct timeline_limits {
    int64_t start_unix_ns; // of the first such process: second 0
    int64_t least_ns;      // shorter calls were not kept; or 0
    int64_t depth;         // deeper calls were not kept; or INT64_MAX
    int64_t ring_mb;       // of a ring that has lost events; or 0
};

// A function's calls on a process's timeline. Those that were timed whole are counted in its bins.
// Pooled ranks share the rows of one process.
struct durations {
    uint32_t process, function;
    int64_t entries;         // the calls that began on the timeline
    int64_t sum_ns, self_ns; // of the calls in its bins; and its own time, from the records
    int64_t total_ns;        // the part of `sum_ns` that no other call of the function encloses
    // Calls that began in a pause, which are in no bin; and what they would add to `total_ns`.
    int64_t parts, parts_ns;
    int64_t open_calls;   // at the end, where they are taken to have ended
    int64_t min_ns;       // the shortest in its bins; INT64_MAX without calls
    bool min_is_doubtful; // it is within the doubt of the overhead removed

    // A tail call may have cut some calls short, and the figures from theirs up are lower bounds.
    bool has_cut_calls;
    int64_t least_cut_ns; // or INT64_MAX

    // Calls that the records count and the timeline lacks.
    int64_t short_calls; // all of them took less than `short_ns`
    int64_t short_ns;
    int64_t unknown_calls;

    bool has_only_slowest; // it is watched, and only the PACKED_SLOW_CALLS slowest are sure
};

// The calls of a function whose durations agree to within 1/128.
struct duration_bin {
    uint32_t process, function;
    // For a duration d: 128 * s + (d >> s), where s is the least shift that leaves at most 8 bits.
    uint32_t bucket;
    int64_t count, greatest_ns;
    bool is_doubtful; // as was said of the greatest
};

// How many a pack keeps for each function of a process.
enum { PACKED_SLOW_CALLS = 20 };

// One of the calls that took longest. `thread` may be another process's, once ranks are pooled.
struct slow_call {
    uint32_t process, function;
    int64_t duration_ns;
    int64_t entered_unix_ns;
    uint32_t thread, depth, path; // `depth` counts the calls around it
    bool is_doubtful;             // its duration is within the doubt of the overhead removed
    bool is_cut; // its duration is a lower bound: it may have gone on after a tail call
    bool is_open, began_in_pause, entered_earlier; // see the slowest calls in docs/timeline.md
    bool is_nested;                                // in another call of its function

    bool knows_waits;                 // else the next two are 0
    int64_t blocked_ns, preempted_ns; // part of `duration_ns`

    // Of a watched function, as raw text: `id=5, name="x"`, and its result. Either may be NULL.
    const char *arguments, *result;
    bool was_left;   // by an exception or a jump
    bool is_sampled; // its parts are from so many samples
    int64_t samples;

    // What ran inside it was sought. The time that its parts and `ignored_ns` lack is unknown.
    bool has_parts;
    int64_t ignored_ns; // on the stacks that --ignore drops, which have no parts
};

// What a slow call spent on one path, without its callees. The call's own path is among them. Two
// parts may have the same path, once a filter has hidden functions.
struct slow_call_part {
    uint32_t process, function; // these five are the call's
    int64_t duration_ns;
    int64_t entered_unix_ns;
    uint32_t thread, depth;
    uint32_t path;                    // NONE for time that has no stack
    int64_t calls;                    // 0 in all of a call's parts if they come from samples
    int64_t self_ns;                  // waiting included; noise can make it negative
    int64_t blocked_ns, preempted_ns; // that waiting
};

// With no figures yet.
static inline struct slow_call_part part_of_call(const struct slow_call *call, uint32_t path)
{
    return (struct slow_call_part){call->process,         call->function, call->duration_ns,
                                   call->entered_unix_ns, call->thread,   call->depth,
                                   .path = path};
}

// Only its keys, for rows_find.
static inline struct slow_call call_of_part(const struct slow_call_part *part)
{
    return (struct slow_call){part->process,         part->function, part->duration_ns,
                              part->entered_unix_ns, part->thread,   .depth = part->depth};
}

// For array_sort.
static inline int compare_slowest_first(const void *left_item, const void *right_item)
{
    const struct slow_call *left = left_item, *right = right_item;

    return COMPARE(right->duration_ns, left->duration_ns)
               ?: COMPARE(left->entered_unix_ns, right->entered_unix_ns)
               ?: COMPARE(left->thread, right->thread)
               ?: COMPARE(left->depth, right->depth);
}

// Why a watched function's values are unknown. Packs store these numbers.
enum lack {
    LACKS_DESCRIBER = 1 << 0,
    LACKS_DEBUG_INFO = 1 << 1,
    LACKS_CONSENT = 1 << 2, // --keep-arguments was not given
};

// A function that a process watched. Its durations are of all its calls but these.
struct watched_function {
    uint32_t process, function;
    // Calls that were not timed: the room for watching ran out; a signal handler made them inside a
    // hook; no return was seen.
    int64_t calls_without_room, calls_in_hooks, calls_without_end;
    uint32_t lacks_values; // of enum lack
};

enum value_kind { VALUES_ONE, VALUES_RANGE, VALUES_REST };

enum { POSITION_OF_RESULT = 1000, RANGES_IN_OCTAVE = 4 };

#define NO_RANGE INT64_MIN

// Which calls of a watched function a row is about: those in which one parameter had one value, a
// number in one range, or anything else. A range and the rest leave out the values that have rows.
struct value_key {
    uint32_t process, function;
    uint32_t position;     // the parameter's, from 0; or POSITION_OF_RESULT
    const char *parameter; // its name
    enum value_kind kind;
    // Of a finite number: it grows with the number, by RANGES_IN_OCTAVE for each doubling, and is 0
    // for 0. Else NO_RANGE.
    int64_t range;
    const char *text; // of one value, raw; else empty
};

// The least or the greatest number of a row.
struct value_end {
    int64_t order; // it grows with the number
    const char *text;
};

// Each parameter has a row for the rest, even with no calls.
struct value_row {
    struct value_key key;
    const char *type;                 // the parameter's
    struct value_end least, greatest; // unless its range is NO_RANGE
    int64_t calls, sum_ns, min_ns, max_ns;
    // For the rest: how many of the runtime's tables ran out of rows. For one value: how many of
    // those have all its calls. If that is fewer, its figures are lower bounds.
    int64_t overflows;
};

// A row's calls whose durations are within 7% of `ns`.
struct value_bin {
    struct value_key key;
    uint32_t bucket; // of `ns`, as in a duration_bin, but with 32 and 6 bits for 128 and 8
    int64_t count, ns;
};

// Well above what the runtime writes.
enum { LONGEST_HOLDER_CHAIN = 64 };

// What held live blocks when a process exited: either the blocks that one path allocated at one
// site, or else something that has a `name`.
struct holder {
    uint32_t process;
    uint32_t rows_below_parent; // its row's index less its parent's; 0 at a root
    uint32_t path, site;        // or NONE
    const char *name;           // a variable, or a kind of memory; or NULL
    uint32_t module;            // of a variable, or NONE
    int64_t blocks, bytes;
};

// Why code may have run although no trace shows it. Packs store these numbers.
enum doubt {
    DOUBT_NO_HOOKS = 1 << 0,
    DOUBT_INLINED = 1 << 1,
    DOUBT_FILTERED = 1 << 2, // only calls are filtered, never blocks
    DOUBT_LOST = 1 << 3,
    DOUBT_PAUSED = 1 << 4,
};

// What holds for all the covered code. There is one row.
struct coverage_limits {
    uint32_t doubts;          // of enum doubt
    bool has_optimised_lines; // some block hooks are in optimised code
    bool has_optimised_calls; // some entry hooks were put in after optimising
};

// A function of a binary with hooks, called or not. Its copies are one: its clones, its inlined
// instances, and the same source in another binary.
struct covered_function {
    const char *symbol, *name, *signature;
    struct source source;
    uint32_t module;  // only if it has no source; else NONE
    uint64_t address; // likewise; else 0
    bool has_run;
    uint32_t doubts; // unless it has run: why it may have all the same
    int64_t calls;   // that were recorded
    int64_t entries; // that block hooks show
};

struct covered_line {
    struct source source;
    int64_t count;
    bool is_uncertain; // a count of 0 may be wrong
};

#endif
