// What the registers and the stack hold after some x86-64 instructions, byte by byte, in terms of
// what they held before the first. A byte is either known exactly or unknown.
//
// An "origin" is a trace_place as it was before the first instruction.
#ifndef CPROF_ARGUMENTS_TRACKER_H
#define CPROF_ARGUMENTS_TRACKER_H

#include "analyzer/arguments/operands.h"
#include "trace_arguments.h"

enum general_register { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R12 = 12, R13, R14, R15 };

enum {
    WORD_SIZE = 8,
    REGISTER_COUNT = 16,
    VECTOR_ARGUMENTS = 8,
    ALIGNED_STACK = REGISTER_COUNT, // a register's number for rsp, as it was just after `and`
    TRACKED_SIZE = 16,              // of a vector register, or of one store
    MOST_STORES = 128,
};

// One byte of an origin.
struct cell {
    uint8_t kind; // an enum trace_place_kind
    uint8_t number;
    uint8_t index;
    bool is_masked; // all but its lowest bit were cleared
    int64_t offset;
};

struct cells {
    struct cell at[TRACKED_SIZE];
};

struct store {
    struct trace_place address; // a register's origin, plus an offset
    unsigned size;
    struct cells cells;
};

struct tracker {
    struct cells general[REGISTER_COUNT], vector[REGISTER_COUNT];
    struct cells x87; // the top of that stack
    struct store stores[MOST_STORES];
    unsigned store_count;
    int64_t aligned_from, alignment; // rsp's offset before `and`, and what it was aligned to
    bool may_be_skipped;             // so whatever is written becomes unknown
};

static inline struct trace_place make_place(enum trace_place_kind kind, unsigned number,
                                            int64_t offset)
{
    return (struct trace_place){.kind = (uint8_t)kind, .number = (uint8_t)number, .offset = offset};
}

static inline bool places_equal(struct trace_place left, struct trace_place right)
{
    return left.kind == right.kind && left.number == right.number && left.offset == right.offset;
}

// Wraps around, as the machine does.
static inline struct trace_place place_plus(struct trace_place place, int64_t offset)
{
    place.offset = (int64_t)((uint64_t)place.offset + (uint64_t)offset);
    return place;
}

// Whether a callee must keep it, which includes rsp.
static inline bool register_is_kept(unsigned number)
{
    return number == RBX || number == RSP || number == RBP || (number >= R12 && number <= R15);
}

// After a call, only the registers that are kept have origins.
void tracker_start(struct tracker *tracker, bool is_after_call);

// Runs an instruction that goes on to the next. False if it is not understood, after which the
// tracker is of no use.
bool tracker_step(struct tracker *tracker, const struct operation *operation);

// The origin of the `size` bytes, at most a word, that are at `place` now; or nowhere. With
// `is_bool`, only the lowest bit has to be the origin's.
struct trace_place tracker_origin(const struct tracker *tracker, struct trace_place place,
                                  unsigned size, bool is_bool);

// The reverse: a place that has them now, and one that a callee keeps if there is any.
struct trace_place tracker_find(const struct tracker *tracker, struct trace_place origin,
                                unsigned size, bool is_bool);

// Whether any of it has been copied to where it outlasts a call.
bool tracker_has_saved(const struct tracker *tracker, struct trace_place origin);

// The rest is for moves.c. An address is a register's origin plus an offset, or nowhere.
struct cells cells_of(struct trace_place origin);
struct trace_place cells_origin(const struct cell *cells, unsigned size, bool is_bool);
struct trace_place tracker_address(const struct tracker *tracker, unsigned base, int64_t offset);
struct cells tracker_load(const struct tracker *tracker, struct trace_place address);
bool tracker_store(struct tracker *tracker, struct trace_place address, unsigned size,
                   const struct cells *cells);

#endif
