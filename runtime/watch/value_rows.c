#include "runtime/watch/value_rows.h"

#include <string.h>

#include "runtime/watch/watches.h"

enum {
    RANGE_BITS = 2,
    EXPONENTS = 64,   // of a float, around 0: those beyond share a range
    LEAST_VOTES = 16, // beyond twice the rarest value's calls, to take its row
};

typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));

static struct trace_value_row *add_row(uint32_t tally, unsigned parameter,
                                       enum trace_value_row_kind kind)
{
    struct {
        struct trace_segment segment;
        uint32_t tally;
        uint8_t parameter, kind;
    } head = {{.type = TRACE_SEGMENT_VALUE_ROW}, tally, (uint8_t)parameter, (uint8_t)kind};
    struct trace_value_row *row =
        watches_append(&head.segment, offsetof(struct trace_value_row, reserved), sizeof *row);

    if (row != NULL)
        row->durations = NO_DURATIONS;
    return row;
}

static struct trace_value_row *add_row_to(struct value_rows *rows, enum trace_value_row_kind kind)
{
    struct trace_value_row *row = add_row(rows->rest->tally, rows->rest->parameter, kind);

    rows->is_out_of_room |= row == NULL;
    return row;
}

bool value_rows_start(struct value_rows *rows, const struct trace_parameter *parameter,
                      uint32_t tally, unsigned index)
{
    bool is_integer = parameter->type == TRACE_TYPE_SIGNED || parameter->type == TRACE_TYPE_UNSIGNED;

    if (parameter->size <= sizeof(uint64_t) &&
        ((is_integer && parameter->enumerator_count == 0) || parameter->type == TRACE_TYPE_FLOAT)) {
        rows->type = parameter->type;
        rows->size = parameter->size;
    }
    rows->rest = add_row(tally, index, TRACE_VALUES_REST);
    return rows->rest != NULL;
}

void value_row_halve(struct trace_value_row *row)
{
    for (size_t index = 0; index < TRACE_COARSE_BUCKETS; index++)
        row->buckets[index] -= row->buckets[index] / 2;
}

// A number's sign, and bits that grow with its distance from 0.
struct number {
    bool is_negative;
    uint64_t magnitude;
};

HOT_INLINE struct number number_of(const struct value_rows *rows, uint64_t bytes)
{
    uint64_t sign = UINT64_C(1) << (8 * rows->size - 1), all = sign | (sign - 1);

    bytes &= all;
    if (rows->type == TRACE_TYPE_UNSIGNED || !(bytes & sign))
        return (struct number){false, bytes};
    return (struct number){true, rows->type == TRACE_TYPE_FLOAT ? bytes - sign : -bytes & all};
}

// -1 for an infinity, or what is not a number.
HOT_INLINE int range_of(const struct value_rows *rows, struct number number)
{
    int first = number.is_negative ? RANGES / 2 : 0;

    if (rows->type != TRACE_TYPE_FLOAT)
        return first + (int)trace_bucket(number.magnitude, RANGE_BITS);
    int fraction_bits = rows->size == sizeof(float) ? 23 : 52;
    int bias = rows->size == sizeof(float) ? 127 : 1023;
    int top = (int)(number.magnitude >> (fraction_bits - RANGE_BITS));
    int range = top - ((bias - EXPONENTS / 2) << RANGE_BITS);

    if (top >> RANGE_BITS > 2 * bias)
        return -1;
    return first + (range < 0 ? 0 : range >= RANGES / 2 ? RANGES / 2 - 1 : range);
}

// The range or the rest. A range is widened to hold the value.
HOT_INLINE struct trace_value_row *shared_row(struct value_rows *rows, const uint8_t *value,
                                              bool may_add)
{
    if (rows->type == TRACE_TYPE_OTHER || value[0] != TRACE_VALUE_WHOLE)
        return rows->rest;
    uint64_t bytes = *(const unaligned_word *)(value + sizeof(struct trace_value)) &
                     UINT64_MAX >> (64 - 8 * rows->size);
    struct number number = number_of(rows, bytes);
    int range = range_of(rows, number);
    struct trace_value_row *row = range >= 0 ? rows->ranges[range] : rows->rest;

    if (UNLIKELY(row == NULL)) {
        if (!rows->is_out_of_room && may_add && (row = add_row_to(rows, TRACE_VALUES_RANGE)) != NULL)
            row->least = row->greatest = bytes;
        rows->ranges[range] = row;
        return rows->is_out_of_room && row == NULL ? rows->rest : row;
    }
    // In one range, the bytes rise with the numbers, but for those of negative floats.
    bool is_reversed = number.is_negative && rows->type == TRACE_TYPE_FLOAT;
    uint64_t *lowest = is_reversed ? &row->greatest : &row->least;
    uint64_t *highest = is_reversed ? &row->least : &row->greatest;

    if (range >= 0) {
        *lowest = bytes < *lowest ? bytes : *lowest;
        *highest = bytes > *highest ? bytes : *highest;
    }
    return row;
}

static struct trace_value_row *keep(struct value_rows *rows, unsigned index, uint64_t key,
                                    const uint8_t *value)
{
    struct trace_value_row *row = rows->values[index].row;

    row->kind = rows->has_overflowed ? TRACE_VALUES_LATE : TRACE_VALUES_ONE;
    memset(row->value, 0, sizeof row->value);
    memcpy(row->value, value, sizeof(struct trace_value) + value[1]);
    rows->values[index].key = key;
    rows->next[index] = rows->chains[key % VALUE_CHAINS];
    rows->chains[key % VALUE_CHAINS] = (uint8_t)(index + 1);
    return row;
}

// A process that is killed meanwhile loses these calls from this table, and counts none twice.
static void give_up(struct value_rows *rows, unsigned index)
{
    struct trace_value_row *row = rows->values[index].row, *to = shared_row(rows, row->value, true);
    struct trace_durations moved = row->durations;
    uint8_t *link = &rows->chains[rows->values[index].key % VALUE_CHAINS];

    while (*link != index + 1)
        link = &rows->next[*link - 1];
    *link = rows->next[index];
    row->durations = NO_DURATIONS;
    for (size_t bucket = 0; bucket < TRACE_COARSE_BUCKETS; bucket++) {
        while (to->buckets[bucket] >= UINT32_MAX - row->buckets[bucket]) {
            value_row_halve(to);
            value_row_halve(row);
        }
        to->buckets[bucket] += row->buckets[bucket];
        row->buckets[bucket] = 0;
    }
    to->durations.sum += moved.sum;
    to->durations.min = moved.min < to->durations.min ? moved.min : to->durations.min;
    to->durations.max = moved.max > to->durations.max ? moved.max : to->durations.max;
    to->durations.calls += moved.calls;
}

HOT_INLINE bool has_won(const struct value_rows *rows, const struct candidate *candidate)
{
    return candidate->votes > 2 * rows->rarest + LEAST_VOTES && rows->count != 0;
}

// NULL if the rarest value is not so rare any more.
static struct trace_value_row *replace_rarest(struct value_rows *rows, struct candidate *candidate,
                                              uint64_t key, const uint8_t *value)
{
    unsigned rarest = 0;

    for (unsigned index = 1; index < rows->count; index++) {
        if (rows->values[index].row->durations.calls < rows->values[rarest].row->durations.calls)
            rarest = index;
    }
    rows->rarest = rows->values[rarest].row->durations.calls;
    if (!has_won(rows, candidate))
        return NULL;
    candidate->votes = 0;
    give_up(rows, rarest);
    return keep(rows, rarest, key, value);
}

struct trace_value_row *value_rows_place(struct value_rows *rows, uint64_t key,
                                         const uint8_t *value, bool may_add)
{
    struct trace_value_row *row = NULL;

    if (UNLIKELY(rows->count < MOST_VALUES && !rows->is_out_of_room)) {
        if (!may_add)
            return NULL;
        if ((rows->values[rows->count].row = add_row_to(rows, TRACE_VALUES_ONE)) != NULL)
            return keep(rows, rows->count++, key, value);
    }
    struct candidate *candidate = &rows->candidates[key / VALUE_CHAINS % CANDIDATES];
    uint32_t tag = (uint32_t)(key >> 32);
    bool is_for = candidate->votes == 0 || candidate->tag == tag;

    rows->has_overflowed = true;
    candidate->tag = is_for ? tag : candidate->tag;
    candidate->votes += is_for ? 1 : -1;
    if (UNLIKELY(is_for && has_won(rows, candidate)) &&
        (!may_add || (row = replace_rarest(rows, candidate, key, value)) != NULL))
        return row;
    return shared_row(rows, value, may_add);
}
