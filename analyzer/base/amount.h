// Arithmetic on times and counts. A damaged trace can hold any number, so results stop at the ends
// of the range and never wrap.
#ifndef CPROF_BASE_AMOUNT_H
#define CPROF_BASE_AMOUNT_H

#include <stdint.h>

static inline int64_t amount_sum(int64_t left, int64_t right)
{
    int64_t sum;

    return !__builtin_add_overflow(left, right, &sum) ? sum : left < 0 ? INT64_MIN : INT64_MAX;
}

static inline int64_t amount_difference(int64_t left, int64_t right)
{
    int64_t result;

    return !__builtin_sub_overflow(left, right, &result) ? result
           : left < 0                                    ? INT64_MIN
                                                         : INT64_MAX;
}

static inline void amount_add(int64_t *total, int64_t addend)
{
    *total = amount_sum(*total, addend);
}

static inline int64_t amount_min(int64_t left, int64_t right)
{
    return left < right ? left : right;
}

static inline int64_t amount_max(int64_t left, int64_t right)
{
    return left > right ? left : right;
}

static inline int64_t amount_clamp(int64_t value, int64_t lowest, int64_t highest)
{
    return amount_max(lowest, amount_min(value, highest));
}

static inline int64_t amount_of_unsigned(uint64_t value)
{
    return value > INT64_MAX ? INT64_MAX : (int64_t)value;
}

// From one reading of a clock to another; 0 if they are out of order.
static inline int64_t amount_between(uint64_t start, uint64_t end)
{
    return end > start ? amount_of_unsigned(end - start) : 0;
}

static inline int64_t amount_round(double value)
{
    if (value <= (double)INT64_MIN || value >= (double)INT64_MAX)
        return value < 0 ? INT64_MIN : INT64_MAX;
    return (int64_t)(value < 0 ? value - 0.5 : value + 0.5);
}

#endif
