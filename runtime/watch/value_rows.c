#include "runtime/watch/value_rows.h"

#include <string.h>

#include "runtime/watch/watches.h"

enum {
    EXPONENTS = 64,  // of a float, around 0: those beyond share a range
    LEAST_VOTES = 4, // beyond those for twice the rarest value's calls, to take its row
};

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
    bool is_integer =
        parameter->type == TRACE_TYPE_SIGNED || parameter->type == TRACE_TYPE_UNSIGNED;

    if (parameter->size <= sizeof(uint64_t) &&
        ((is_integer && parameter->enumerator_count == 0) || parameter->type == TRACE_TYPE_FLOAT)) {
        rows->type = parameter->type;
        rows->size = parameter->size;
        rows->sign = (uint64_t)(rows->type != TRACE_TYPE_UNSIGNED) << (8 * rows->size - 1);
    }
    rows->greatest_quick =
        rows->type == TRACE_TYPE_OTHER || rows->type == TRACE_TYPE_FLOAT ? 0 : rows->sign - 1;
    rows->factor = TRACE_HASH_SEED;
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

static struct number number_of(const struct value_rows *rows, uint64_t bytes)
{
    uint64_t sign = rows->sign, all = sign | (sign - 1);

    if (!(bytes & sign))
        return (struct number){false, bytes};
    return (struct number){true, rows->type == TRACE_TYPE_FLOAT ? bytes - sign : -bytes & all};
}

// -1 for an infinity, or what is not a number.
static int range_of(const struct value_rows *rows, struct number number)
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
static struct trace_value_row *shared_row(struct value_rows *rows, const uint64_t *words,
                                          bool may_add)
{
    if (rows->type == TRACE_TYPE_OTHER || (uint8_t)*words != TRACE_VALUE_WHOLE)
        return rows->rest;
    uint64_t bytes = words[0] >> 16 | (rows->size == sizeof *words ? words[1] << 48 : 0);
    struct number number = number_of(rows, bytes);
    int range = range_of(rows, number);
    struct trace_value_row *row = range >= 0 ? rows->ranges[range] : rows->rest;

    if (UNLIKELY(row == NULL)) {
        if (!rows->is_out_of_room && may_add &&
            (row = add_row_to(rows, TRACE_VALUES_RANGE)) != NULL)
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

static bool make_index(struct value_rows *rows)
{
    memset(rows->index, 0, sizeof rows->index);
    for (unsigned number = 1; number <= rows->count; number++) {
        uint8_t *place =
            &rows->index[rows->values[number].key * rows->factor >> (64 - VALUE_INDEX_BITS)];

        if (*place != 0)
            return false;
        *place = (uint8_t)number;
    }
    return true;
}

// The keys differ, so about every third factor serves.
static struct trace_value_row *keep(struct value_rows *rows, unsigned number, uint64_t key,
                                    const uint64_t *words)
{
    struct trace_value_row *row = rows->values[number].row;

    row->kind = rows->has_overflowed ? TRACE_VALUES_LATE : TRACE_VALUES_ONE;
    memset(row->value, 0, sizeof row->value);
    memcpy(row->value, words, trace_value_room((uint8_t)(*words >> 8)));
    rows->values[number].key = key;
    while (!make_index(rows))
        rows->factor = trace_hash_word(rows->factor, TRACE_HASH_SEED >> 1) | 1;
    return row;
}

// A process that is killed meanwhile loses these calls from this table, and counts none twice.
static void give_up(struct value_rows *rows, struct trace_value_row *row)
{
    uint64_t words[2];
    struct trace_value_row *to = shared_row(rows, memcpy(words, row->value, sizeof words), true);
    struct trace_durations moved = row->durations;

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

static bool has_won(const struct value_rows *rows, const struct candidate *candidate)
{
    return candidate->votes > 2 * rows->rarest / CALLS_FOR_EACH_VOTE + LEAST_VOTES &&
           rows->count != 0;
}

// NULL if the rarest value is not so rare any more.
static struct trace_value_row *replace_rarest(struct value_rows *rows, struct candidate *candidate,
                                              uint64_t key, const uint64_t *words)
{
    unsigned rarest = 1;

    for (unsigned number = 2; number <= rows->count; number++) {
        if (rows->values[number].row->durations.calls < rows->values[rarest].row->durations.calls)
            rarest = number;
    }
    rows->rarest = rows->values[rarest].row->durations.calls;
    if (!has_won(rows, candidate))
        return NULL;
    candidate->votes = 0;
    give_up(rows, rows->values[rarest].row);
    return keep(rows, rarest, key, words);
}

struct trace_value_row *value_rows_find(struct value_rows *rows, uint64_t key,
                                        const uint64_t *words, bool votes, bool may_add)
{
    struct trace_value_row *row = value_rows_own(rows, key);

    if (row != NULL)
        return row;
    if (rows->count < MOST_VALUES && !rows->is_out_of_room) {
        if (!may_add)
            return NULL;
        if ((rows->values[rows->count + 1].row = add_row_to(rows, TRACE_VALUES_ONE)) != NULL)
            return keep(rows, ++rows->count, key, words);
    }
    uint64_t hash = trace_hash_word(0, key);
    struct candidate *candidate = &rows->candidates[hash % CANDIDATES];
    bool is_for = candidate->votes == 0 || candidate->tag == hash >> 32;

    rows->has_overflowed = true;
    rows->rest_of_all = rows->type == TRACE_TYPE_OTHER ? rows->rest : NULL;
    if (votes) {
        candidate->tag = is_for ? (uint32_t)(hash >> 32) : candidate->tag;
        candidate->votes += is_for ? 1 : -1;
    }
    if (is_for && has_won(rows, candidate) &&
        (!may_add || (row = replace_rarest(rows, candidate, key, words)) != NULL))
        return row;
    return shared_row(rows, words, may_add);
}
