// Two profiles side by side: their functions and stacks matched by name, with what changed.
//
// Every figure is a mean over a side's repeats. A comparison points into both profiles, which must
// outlive it. Strings are raw: whoever prints them escapes them.
#ifndef CPROF_DIFF_COMPARISON_H
#define CPROF_DIFF_COMPARISON_H

#include "analyzer/diff/runs.h"
#include "analyzer/views/functions.h"
#include "analyzer/views/own_lines.h"

enum side { SIDE_OLD, SIDE_NEW, SIDE_COUNT };

// "old" and "new".
extern const char *const side_names[SIDE_COUNT];

static inline enum side other_side(enum side side)
{
    return side == SIDE_OLD ? SIDE_NEW : SIDE_OLD;
}

enum verdict {
    VERDICT_SAME,    // equal on both sides
    VERDICT_NOISE,   // no more than runs of one build may differ
    VERDICT_UNKNOWN, // a time from one run a side, whose noise cannot be known; or a lower bound
    VERDICT_SIGNIFICANT, // beyond the noise, or an exact count
};

// "same", "noise", "unknown" and "significant".
extern const char *const verdict_names[];

// Means that differ by less than this share are equal.
#define ROUNDING_SHARE 1e-12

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

// A function is new or vanished only if the other side surely did not run it.
enum presence { PRESENCE_BOTH, PRESENCE_NEW, PRESENCE_VANISHED };

// "both", "new" and "vanished".
extern const char *const presence_names[];

// A line of one side's source. It is the old side's only if the new side has none in its place.
struct compared_line {
    struct source source; // may be unknown
    uint32_t site;        // in that side's profile, if the source is known
    enum side side;
};

// The calls from one function to another; or, with no callee, a function's own code.
struct compared_link {
    uint32_t caller, callee;   // in `functions`
    bool is_by_calls;          // its change is that calls came or went, and not what each costs
    double scale;              // how many times its old figures are expected on the new side
    struct compared_line line; // which has the most of the change
};

struct compared_function {
    const struct function *sides[SIDE_COUNT]; // NULL on a side that has no record of it
    const struct function *function;          // a labelled copy of the new side's, or the old's
    const char *module;                       // the name of that one's, or NULL
    enum presence presence;
    struct change self, total, calls;
    bool is_library;
    bool has_partial_calls; // in light mode, they are a lower bound on either side
    double doubt;           // how far its self value may be off in every run

    // The part of the whole program's change that starts here: see causes.c. The parts add up.
    double own;
    enum verdict own_verdict;
    // Whether `own` is known to be more than chance, even if its size is within the noise. One that
    // only passes on the change of a callee or a caller may have significant figures, and be none.
    bool is_cause;
    uint32_t rank;               // among the likeliest causes, from 0
    struct compared_link origin; // of most of `own`; its caller is NONE if there is none to name
    // The self values that are charged to it, as its callers' calls would make them and as they
    // are. Their change is the part of `own` that no change in calls accounts for.
    struct change cost;
};

// As a stack's scale: its whole change has been charged at it, or above it.
#define EXPLAINED (-1.0)

// A node of the two sides' merged tree of stacks. It comes after its parent.
struct compared_stack {
    uint32_t parent;         // NONE for the root
    uint32_t child, sibling; // the first and the next, in order of name; or NONE
    uint32_t function;       // in `functions`; NONE for the root
    uint32_t pair;     // in light mode, the node with the calls of its last two functions; or NONE
    uint32_t own_call; // the innermost, itself or above it, that the user's code calls; or NONE
    uint32_t owner;    // the function that its changes are charged to
    bool is_outermost; // its function is not also above it
    struct change self, total, calls;
    double scale;    // how many times its old self value the changes in calls lead one to expect
    double by_calls; // the change in its total that its own added or removed calls account for
};

// What the stack's self value is multiplied by in its owner's `cost`.
static inline double cost_factor(const struct compared_stack *stack, enum side side)
{
    return stack->scale == EXPLAINED ? 0 : side == SIDE_OLD ? stack->scale : 1;
}

// How far the machine alone may have moved a time, as the logarithm of new over old.
struct drift {
    double lowest, highest; // for the whole program
    double typical;         // of the functions whose calls did not change
    bool is_interleaved;    // the sides' runs took turns, so they met the same machine
};

// How much a figure rose, as a gate judges it: with what the machine did to it taken out.
struct rise {
    double old, new;
    double least, most; // the range of new - old that noise leaves open
    double speed;       // how many times slower the machine was taken to be for the new side
    bool is_general;    // all functions moved, and nothing shows that the machine did it
};

enum gate_outcome { GATE_PASSED, GATE_FAILED, GATE_UNJUDGED };

// "passed", "failed" and "unjudged".
extern const char *const gate_outcome_names[];

// What came of one condition of --fail-if, for one function or for the whole program.
struct gate_result {
    const char *condition;
    const char *function; // its full label, or NULL
    struct change change;
    struct rise rise;
    enum gate_outcome outcome;
    const char *sentence;
};

struct comparison {
    const struct profile *profiles[SIDE_COUNT];
    const char *labels[SIDE_COUNT]; // as the user named them
    struct runs runs[SIDE_COUNT];
    struct own_lines own_lines[SIDE_COUNT];
    size_t command_count;          // that are compared; more than 1 for a suite
    size_t run_counts[SIDE_COUNT]; // of the command, or of the whole suite: the number of repeats
    uint32_t metric;               // of `self`, `total` and `own`
    bool is_light;                 // both sides are
    bool is_sampled;               // one side is, so it may lack functions by chance
    bool lacks_hooks;              // one side does, so calls cannot be compared
    bool compares_library_calls;   // both counted the calls from code with hooks into code without
    bool knows_noise;              // a side has several repeats
    double sample_weight;          // of one sample, in `metric`; 0 if that is not sampled
    struct drift drift;

    ARRAY(struct compared_function) functions;
    uint32_t *matches[SIDE_COUNT]; // by function of a profile: its index in `functions`, or NONE
    uint32_t pairs;                // the marker of light mode's pairs in `functions`, or NONE
    ARRAY(uint32_t) ranking;       // all other `functions`, the likeliest cause first
    ARRAY(struct compared_stack) stacks; // item 0 is the root, and has the program's total
    uint32_t *nodes[SIDE_COUNT];   // by path of a profile that has a tally: its index in `stacks`
    struct change calls;           // of the whole program, as in the root; without partial ones
    ARRAY(const char *) warnings;  // whole sentences: both sides', and the comparison's own
    ARRAY(const char *) obstacles; // the warnings that keep every gate from being judged
    const char *time_mismatch;     // why the sides' times cannot be compared, or NULL
    ARRAY(struct gate_result) gates;
    struct string_pool strings;
    bool borrows; // its `runs`, `own_lines`, `matches` and `nodes` are another comparison's
};

void comparison_free(struct comparison *comparison);

#define comparison_warn(comparison, ...)                                                           \
    array_append(&(comparison)->warnings, intern_format(&(comparison)->strings, __VA_ARGS__))

// Adds an obstacle, which is a warning too.
#define comparison_add_obstacle(comparison, ...)                                                   \
    (comparison_warn(comparison, __VA_ARGS__),                                                     \
     array_append(&(comparison)->obstacles, array_last(&(comparison)->warnings)))

// Puts the ranking in order of the size of a figure's change, or of name. SORT_DEFAULT keeps it.
void comparison_sort(struct comparison *comparison, enum sort_key key);

// Whether a slower machine raises it everywhere, as it does time and not calls or waits.
bool metric_follows_speed(uint32_t metric);

// Both profiles give a metric the same index, and the new one's table has all.
static inline const struct metric *compared_metric(const struct comparison *comparison,
                                                   uint32_t metric)
{
    return metric_at(comparison->profiles[SIDE_NEW], metric);
}

static inline struct readable readable_mean(const struct comparison *comparison, uint32_t metric,
                                            double mean)
{
    return readable_in(compared_metric(comparison, metric)->unit, amount_round(mean));
}

// "+1.50 ms", "-12", "0".
struct readable readable_delta(const struct comparison *comparison, uint32_t metric, double delta);

// "+12.5%", "-100%"; "from 0" for a rise from nothing.
struct readable readable_ratio(const struct change *change);

// Whether its calls are known on either side, if only as a lower bound.
bool function_has_calls(const struct compared_function *function);

// Whether a change in one caller's calls of it is real, as it is unless only one side counted them.
bool pairs_are_comparable(const struct comparison *comparison,
                          const struct compared_function *callee);

// The stack with the calls that stand for this one's: itself, or in light mode its pair if it has
// one.
static inline const struct compared_stack *counted_stack(const struct comparison *comparison,
                                                         const struct compared_stack *stack)
{
    return stack->pair == NONE ? stack : &comparison->stacks.items[stack->pair];
}

// Of the functions that have them, added up; it has no verdict.
struct change comparison_partial_calls(const struct comparison *comparison);

// The strongest of the verdicts on a function's figures.
enum verdict function_verdict(const struct compared_function *function);

#endif
