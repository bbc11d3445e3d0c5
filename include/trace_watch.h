// What `cprof run --watch` keeps beside the timeline, in bounded space. A trace with
// TRACE_PROBE_WATCH has these segments. The terms of trace_format.h apply.
//
// Durations are ticks of the trace's clock. Only slow calls and their samples have seals, so a
// killed process may leave one call in some of its sums and not in others.
#ifndef CPROF_TRACE_WATCH_H
#define CPROF_TRACE_WATCH_H

#include "trace_arguments.h"
#include "trace_format.h"

enum {
    TRACE_MOST_WATCHES = 4096,
    TRACE_SLOW_CALLS = 20,
    TRACE_ARGUMENTS_ROOM = 496, // this and the next: bytes of values, and multiples of 8
    TRACE_RESULT_ROOM = 128,
    TRACE_CALL_PARTS = 252,

    // Buckets: see trace_bucket. A coarse one is several fine ones. The last has all that is
    // longer.
    TRACE_FINE_BITS = 6,
    TRACE_FINE_IN_COARSE = 8,
    TRACE_FINE_BUCKETS = (47 - TRACE_FINE_BITS) << TRACE_FINE_BITS,
    TRACE_COARSE_BUCKETS = TRACE_FINE_BUCKETS / TRACE_FINE_IN_COARSE,
};

// Like a floating-point number: the place of the top bit, then so many bits after it. With
// TRACE_FINE_BITS, a duration d is in the bucket 64 * s + (d >> s), where s is the least shift that
// brings d under 128.
static inline uint32_t trace_bucket(uint64_t value, int bits)
{
    int shift = 63 - __builtin_clzll(value | UINT64_C(1) << bits) - bits;

    return (uint32_t)((shift << bits) + (value >> shift));
}

// The least value in a bucket.
static inline uint64_t trace_bucket_start(uint32_t bucket, int bits)
{
    uint32_t shift = bucket >> bits != 0 ? (bucket >> bits) - 1 : 0;

    return (uint64_t)(bucket - (shift << bits)) << shift;
}

// One for each trace. Followed by the patterns and a NUL.
struct trace_watch_list {
    struct trace_segment segment;
    uint32_t matched;  // functions, in the modules that have hooks
    uint32_t left_out; // of those, past TRACE_MOST_WATCHES
};

enum trace_call_flag {
    TRACE_CALL_CUT = 1 << 0,         // it ended at a tail call, and may have gone on
    TRACE_CALL_LEFT = 1 << 1,        // by an exception or a jump
    TRACE_CALL_KNOWS_WAITS = 1 << 2, // `blocked` and `preempted` hold
};

// It counts only if its seal matches. Its `thread` and `start` find it on the timeline.
struct trace_slow_call {
    uint64_t seal; // of the rest; 0 while the place is free
    int64_t duration;
    uint64_t entered_ticks, ended_ticks;
    int64_t start; // as its timeline has it
    uint32_t thread, tid;
    uint32_t record;
    uint32_t flags;              // of enum trace_call_flag
    uint64_t blocked, preempted; // its waiting
    uint64_t reserved;
    uint8_t arguments[TRACE_ARGUMENTS_ROOM], result[TRACE_RESULT_ROOM]; // recorded values
};

// Why a call is in no tally.
enum trace_watch_drop {
    TRACE_DROP_NO_ROOM,
    TRACE_DROP_IN_HOOK, // a signal handler made it while the hook of a watched call was running
    TRACE_DROP_NO_END,  // none was seen
    TRACE_DROP_KINDS,
};

enum { TRACE_WATCH_NOT_ASKED = 1 << 0 }; // no describer answered

// A function, from its first call. Followed by its signature, if it has one.
struct trace_watch {
    struct trace_segment segment;
    uint32_t number;        // from 1
    uint16_t module, flags; // a module's id; TRACE_WATCH_NOT_ASKED
    uint64_t address;       // in the module
    uint32_t signature_size;
    uint32_t admissions;                // how many calls have been among the slowest
    uint64_t dropped[TRACE_DROP_KINDS]; // calls, by enum trace_watch_drop
    // In no order. One is free, so that a newcomer is whole before the fastest is given up.
    struct trace_slow_call slowest[TRACE_SLOW_CALLS + 1];
};

struct trace_durations {
    uint64_t calls;
    int64_t sum, min, max;
};

// The calls of one watch that one thread has ended. Once it is gone, another may count on.
struct trace_tally {
    struct trace_segment segment;
    uint32_t watch;  // its `number`
    uint32_t number; // in the trace, from 1
    struct trace_durations durations;
    int64_t least_cut;                    // INT64_MAX if no call was cut
    uint64_t buckets[TRACE_FINE_BUCKETS]; // calls, by trace_bucket
};

enum trace_value_row_kind {
    TRACE_VALUES_ONE = 1,
    TRACE_VALUES_LATE = 2,  // one value, whose earlier calls may be in a row of the next two kinds
    TRACE_VALUES_RANGE = 3, // numbers that agree in sign, magnitude and the next two bits
    TRACE_VALUES_REST = 4,
};

// The calls of a tally in which one parameter had one value, a number in one range, or anything
// else. Each call is in one row for each parameter.
struct trace_value_row {
    struct trace_segment segment;
    uint32_t tally;    // its `number`
    uint8_t parameter; // its index in the signature
    uint8_t kind;      // an enum trace_value_row_kind
    uint16_t reserved;
    uint64_t least, greatest; // of a range: the bytes of those numbers
    struct trace_durations durations;
    uint8_t value[TRACE_RESULT_ROOM]; // a recorded value, unless it is a range or the rest
    // Each is TRACE_FINE_IN_COARSE of a tally's. They give only proportions, as all are halved
    // before one would overflow.
    uint32_t buckets[TRACE_COARSE_BUCKETS];
};

// Light mode: CPU time or waiting at a sample record, in nanoseconds.
struct trace_call_part {
    uint32_t record; // 0 for a wait that was not unwound
    uint32_t is_wait;
    uint64_t ns;
};

// Light mode: what one sampler saw of a slow call, which it names by `tid`, `watch` and
// `entered_ticks`. The segment is used again once that call is not among the slowest.
struct trace_call_samples {
    struct trace_segment segment;
    uint64_t seal; // of the rest; 0 while it changes
    uint64_t entered_ticks;
    uint32_t tid;
    uint32_t thread; // whose records the parts name
    uint32_t samples;
    uint8_t part_count;
    uint8_t knows_waits;
    uint16_t watch;
    uint64_t preempted_ns;
    uint64_t forgotten_ns; // the call's first part, of which nothing was kept
    struct trace_call_part parts[TRACE_CALL_PARTS];
};

_Static_assert(sizeof(struct trace_slow_call) == 704, "released layout");
_Static_assert(sizeof(struct trace_watch) == 14848, "released layout");
_Static_assert(sizeof(struct trace_tally) == 21056, "released layout");
_Static_assert(sizeof(struct trace_value_row) == 1512, "released layout");
_Static_assert(sizeof(struct trace_call_samples) == 4096, "released layout");

static inline uint64_t trace_slow_call_seal(const struct trace_slow_call *call)
{
    return trace_seal(
        trace_hash(TRACE_HASH_SEED, &call->duration, sizeof *call - sizeof call->seal));
}

static inline uint64_t trace_call_samples_seal(const struct trace_call_samples *samples)
{
    return trace_seal(
        trace_hash(TRACE_HASH_SEED, &samples->entered_ticks,
                   sizeof *samples - offsetof(struct trace_call_samples, entered_ticks)));
}

#endif
