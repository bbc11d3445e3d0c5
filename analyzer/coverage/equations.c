#include "analyzer/coverage/equations.h"

#include "analyzer/base/amount.h"

#define END UINT32_MAX
#define UNBOUNDED (INT64_C(1) << 62)

// In a cycle of equations, a range could shrink by 1 at a time.
enum { MOST_CHANGES = 64 };

struct term {
    uint32_t unknown, sum;
    uint32_t next_of_unknown, next_part;
    bool is_total;
};

struct equation {
    __int128 low, high; // of the parts together
    int64_t widest;     // no part's range is wider
    uint32_t total, first_part;
    bool is_pending;
};

uint32_t equations_unknown(struct equations *system)
{
    return array_append(&system->unknowns, (struct unknown){0, UNBOUNDED, END, 0});
}

uint32_t equations_known(struct equations *system, int64_t value)
{
    value = amount_min(value, UNBOUNDED);
    return array_append(&system->unknowns, (struct unknown){value, value, END, 0});
}

static uint32_t add_term(struct equations *system, struct term term)
{
    struct unknown *unknown = &system->unknowns.items[term.unknown];

    term.next_of_unknown = unknown->first_term;
    return unknown->first_term = array_append(&system->terms, term);
}

uint32_t equations_sum(struct equations *system, uint32_t total)
{
    struct equation equation = {.widest = UNBOUNDED, .total = total, .first_part = END};
    uint32_t sum = array_append(&system->sums, equation);

    add_term(system, (struct term){.unknown = total, .sum = sum, .is_total = true});
    return sum;
}

void equations_add_part(struct equations *system, uint32_t sum, uint32_t part)
{
    struct equation *equation = &system->sums.items[sum];

    equation->first_part =
        add_term(system, (struct term){part, sum, .next_part = equation->first_part});
    equation->low += system->unknowns.items[part].low;
    equation->high += system->unknowns.items[part].high;
}

static void schedule(struct equations *system, uint32_t sum)
{
    if (!system->sums.items[sum].is_pending)
        array_append(&system->pending, sum);
    system->sums.items[sum].is_pending = true;
}

static int64_t clamp(__int128 value, int64_t lowest, int64_t highest)
{
    return value < lowest ? lowest : value > highest ? highest : (int64_t)value;
}

static void narrow(struct equations *system, uint32_t index, __int128 least, __int128 most)
{
    struct unknown *unknown = &system->unknowns.items[index];
    int64_t high = clamp(most, unknown->low, unknown->high);
    int64_t low = system->raises ? clamp(least, unknown->low, high) : unknown->low;

    if ((low == unknown->low && high == unknown->high) ||
        (low != high && unknown->changes >= MOST_CHANGES))
        return;
    for (uint32_t at = unknown->first_term; at != END;) {
        const struct term *term = &system->terms.items[at];

        if (!term->is_total) {
            system->sums.items[term->sum].low += low - unknown->low;
            system->sums.items[term->sum].high += high - unknown->high;
        }
        schedule(system, term->sum);
        at = term->next_of_unknown;
    }
    *unknown = (struct unknown){low, high, unknown->first_term, unknown->changes + 1};
}

static void revise(struct equations *system, struct equation *equation)
{
    const struct unknown *total = &system->unknowns.items[equation->total];

    narrow(system, equation->total, equation->low, equation->high);
    // This spares reading all of a much-called function's sites whenever one of them changes.
    if (total->high - equation->low >= equation->widest &&
        (!system->raises || equation->high - total->low >= equation->widest))
        return;
    equation->widest = 0;
    for (uint32_t at = equation->first_part; at != END; at = system->terms.items[at].next_part) {
        uint32_t index = system->terms.items[at].unknown;
        const struct unknown *part = &system->unknowns.items[index];

        narrow(system, index, total->low - (equation->high - part->high),
               total->high - (equation->low - part->low));
        equation->widest = amount_max(equation->widest, part->high - part->low);
    }
}

static void revise_pending(struct equations *system)
{
    for (size_t next = 0; next < system->pending.count; next++) {
        struct equation *equation = &system->sums.items[system->pending.items[next]];

        equation->is_pending = false;
        if (equation->widest > 0 || system->unknowns.items[equation->total].low !=
                                        system->unknowns.items[equation->total].high)
            revise(system, equation);
    }
    system->pending.count = 0;
}

static void revise_all(struct equations *system)
{
    for (uint32_t sum = 0; sum < system->sums.count; sum++)
        schedule(system, sum);
    revise_pending(system);
}

void equations_solve(struct equations *system)
{
    revise_all(system);
    system->raises = true;
    revise_all(system);
}

void equations_assume_least(struct equations *system, uint32_t unknown)
{
    narrow(system, unknown, 0, 0);
    revise_pending(system);
}

void equations_free(struct equations *system)
{
    array_free(&system->unknowns);
    array_free(&system->sums);
    array_free(&system->terms);
    array_free(&system->pending);
}
