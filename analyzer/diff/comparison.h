// Two profiles side by side: their functions and stacks matched by name, with what changed.
//
// Every figure is a mean over a side's runs. A comparison points into both profiles, which must
// outlive it. Strings are raw: whoever prints them escapes them.
#ifndef CPROF_DIFF_COMPARISON_H
#define CPROF_DIFF_COMPARISON_H

#include "analyzer/model/profile.h"

enum side { SIDE_OLD, SIDE_NEW, SIDE_COUNT };

enum verdict {
    VERDICT_SAME,        // equal on both sides
    VERDICT_NOISE,       // no more than runs of one build may differ
    VERDICT_UNKNOWN,     // a time from one run a side, whose noise cannot be known
    VERDICT_SIGNIFICANT, // beyond the noise, or an exact count
};

// "same", "noise", "unknown" and "significant".
extern const char *const verdict_names[];

struct change {
    double values[SIDE_COUNT];
    double p_value;       // as if this were the only figure tested; 1 if it was not tested
    enum verdict verdict; // allows for how many figures are tested
};

// Positive if the new side has more.
static inline double change_delta(const struct change *change)
{
    return change->values[SIDE_NEW] - change->values[SIDE_OLD];
}

struct compared_function {
    const struct function *sides[SIDE_COUNT]; // NULL on a side that never calls it
    const struct function *function;          // the new side's, or else the old side's
    const char *module;                       // the name of that one's, or NULL
    struct change self, total, calls;

    // The part of the whole program's change that starts here: in the function's own code, or in
    // calls to it that were added or removed, with all below them. The functions' parts add up.
    double own;
    // The stack at which added or removed calls give most to `own`, or NONE.
    uint32_t cause;
};

// A node of the two sides' merged tree of stacks. It comes after its parent.
struct compared_stack {
    uint32_t parent;         // NONE for the root
    uint32_t child, sibling; // the first and the next, in order of name; or NONE
    uint32_t function;       // in `functions`; NONE for the root
    struct source site;      // of the call, at the line whose calls changed most; may be unknown
    struct change self, total, calls;
};

// How far the machine alone may have moved a time, as the logarithm of new over old.
struct drift {
    double lowest, highest;
    double typical;      // of the functions whose calls did not change
    bool is_interleaved; // the sides' runs took turns, so they met the same machine
};

struct comparison {
    const struct profile *profiles[SIDE_COUNT];
    const char *labels[SIDE_COUNT]; // as the user named them
    size_t run_counts[SIDE_COUNT];
    enum metric metric; // of `self`, `total` and `own`
    bool knows_noise;   // a side has several runs
    struct drift drift;

    ARRAY(struct compared_function) functions;
    ARRAY(uint32_t) ranking;             // all of `functions`, the likeliest cause first
    ARRAY(struct compared_stack) stacks; // item 0 is the root, and has the program's total
    struct change calls;                 // of the whole program
    ARRAY(const char *) warnings;        // whole sentences: both sides', and the comparison's own
    struct string_pool strings;
};

void comparison_build(struct comparison *comparison, const struct profile *const *profiles,
                      const char *const *labels, enum metric metric);
void comparison_free(struct comparison *comparison);

// The strongest of the verdicts on a function's figures.
enum verdict function_verdict(const struct compared_function *function);

#endif
