// Finds the name that was meant by a misspelt one. For the runtime's sake, it uses no libc.
//
// The distance between two names is the number of characters to insert, delete, replace or swap
// with a neighbour. A name is near if at most a third of what was typed is wrong. So is a name that
// was cut short ("func" for "function") or given one more word ("output-file" for "output").
#ifndef CPROF_NEAREST_NAME_H
#define CPROF_NEAREST_NAME_H

#include "typed.h"

enum { NEAREST_LONGEST = 80 };

// What adds to a score. A part of a name is better than two edits and worse than one. Of names
// that are otherwise equal, one with the first letter that was typed is better.
enum { NEAREST_OTHER_START = 1, NEAREST_EDIT = 4, NEAREST_PART = 6, NEAREST_FAR = 1000 };

struct nearest_name {
    const char *typed;
    size_t size;      // of `typed`, which need not end there
    const char *name; // the nearest so far, and the first of its equals; or NULL
    unsigned score;   // lower is nearer
};

static inline struct nearest_name nearest_name_to_part(const char *typed, size_t size)
{
    return (struct nearest_name){typed, size, NULL, NEAREST_FAR};
}

static inline struct nearest_name nearest_name_to(const char *typed)
{
    return nearest_name_to_part(typed_after_blanks(typed), typed_size(typed_after_blanks(typed)));
}

static inline unsigned nearest_lesser(unsigned one, unsigned other)
{
    return one < other ? one : other;
}

// Cell `i` of row `n` is the distance between the first `i` characters typed and the first `n` of
// the spelling. A row needs only the two before it.
static inline unsigned nearest_score(const char *typed, size_t size, const char *spelling)
{
    uint8_t rows[3][NEAREST_LONGEST + 1];
    unsigned limit = size / 3, score = NEAREST_FAR;
    size_t n = 0;

    if (size == 0 || size > NEAREST_LONGEST)
        return NEAREST_FAR;
    for (size_t i = 0; i <= size; i++)
        rows[0][i] = (uint8_t)i;
    while (spelling[n] != '\0') {
        if (++n > size + limit)
            return score;

        uint8_t *row = rows[n % 3], *above = rows[(n + 2) % 3], *two_above = rows[(n + 1) % 3];
        int character = typed_fold(spelling[n - 1]);

        row[0] = (uint8_t)n;
        for (size_t i = 1; i <= size; i++) {
            unsigned cost = above[i - 1] + (typed_fold(typed[i - 1]) != character);

            if (i > 1 && n > 1 && typed_fold(typed[i - 2]) == character &&
                typed_fold(typed[i - 1]) == typed_fold(spelling[n - 2]))
                cost = nearest_lesser(cost, two_above[i - 2] + 1);
            row[i] = (uint8_t)nearest_lesser(cost, nearest_lesser(above[i], row[i - 1]) + 1);
        }
        if (size >= 3 && row[size] <= size / 5)
            score = nearest_lesser(score, NEAREST_EDIT * row[size] + NEAREST_PART);
    }
    const uint8_t *last = rows[n % 3];

    if (n >= 3 && n < size && last[n] == 0 && typed_fold(typed[n]) == '-')
        score = nearest_lesser(score, NEAREST_PART);
    return last[size] <= limit ? nearest_lesser(score, NEAREST_EDIT * last[size]) : score;
}

// `spelling` is what someone who means `name` would type, such as a method without its class.
static inline void nearest_name_weigh(struct nearest_name *nearest, const char *name,
                                      const char *spelling)
{
    unsigned score = nearest_score(nearest->typed, nearest->size, spelling);

    if (score != NEAREST_FAR && typed_fold(*nearest->typed) != typed_fold(*spelling))
        score += NEAREST_OTHER_START;
    if (score < nearest->score) {
        nearest->name = name;
        nearest->score = score;
    }
}

// `name` may be NULL.
static inline void nearest_name_consider(struct nearest_name *nearest, const char *name)
{
    if (name != NULL)
        nearest_name_weigh(nearest, name, name);
}

#endif
