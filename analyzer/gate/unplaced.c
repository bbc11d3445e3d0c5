#include "analyzer/gate/unplaced.h"

#include "analyzer/views/summary.h"

#include <math.h>

// Of the program's CPU time: by how much the time that has no stack differs between like runs.
#define USUAL_CHANGE_IN_UNSEEN 0.05
#define USUAL_CHANGE_IN_BLOCKING 0.01

// For one repeat.
struct unplaced {
    double unseen; // by any sample; for a function's total, also in cut stacks
    double blocked, cpu;
};

static struct unplaced unplaced_of(const struct comparison *comparison, enum side side,
                                   const struct gate *gate)
{
    bool of_program = gate->function_size == 0;
    const struct profile *profile = comparison->profiles[side];
    double runs = (double)comparison->run_counts[side];
    double unseen = 0, cpu = 0,
           blocked = (double)self_of_marker(profile, WAITING_MARKER, METRIC_WAIT);

    array_each(thread, &profile->threads) {
        unseen += (double)thread->unseen_ns;
        if (!of_program && !gate->is_self)
            unseen += (double)thread->cut_ns;
        blocked -= (double)thread->preempted_ns;
        cpu += (double)thread->cpu_ns;
    }
    // The whole program's figures hold the markers', unless a filter took those out.
    if (of_program)
        unseen -= (double)self_of_marker(profile, UNSEEN_MARKER, METRIC_CPU);
    return (struct unplaced){unseen / runs, of_program ? 0 : fmax(blocked, 0) / runs, cpu / runs};
}

struct unplaced_change unplaced_change_of(const struct comparison *comparison,
                                          const struct gate *gate)
{
    if (!comparison->is_light)
        return (struct unplaced_change){0};
    if (gate->metric == METRIC_CALLS) {
        struct change calls = comparison_partial_calls(comparison);

        return (struct unplaced_change){
            gate->function_size == 0 ? fmax(change_delta(&calls), 0) : 0,
            "More calls into code without hooks were counted, and those counts are lower bounds. "
            "The table shows whose they are."};
    }

    struct unplaced old = unplaced_of(comparison, SIDE_OLD, gate);
    struct unplaced new = unplaced_of(comparison, SIDE_NEW, gate);
    double unseen = new.unseen - old.unseen, blocked = new.blocked - old.blocked;

    if (!metric_holds_cpu(gate->metric) || fabs(unseen) <= USUAL_CHANGE_IN_UNSEEN * old.cpu)
        unseen = 0;
    if (gate->metric == METRIC_CPU || fabs(blocked) <= USUAL_CHANGE_IN_BLOCKING * old.cpu)
        blocked = 0;
    return (struct unplaced_change){
        unseen + blocked,
        fabs(blocked) > fabs(unseen)
            ? "The waiting that has no stack changed. Gate on cpu, or on the whole program."
            : "The CPU time in " UNSEEN_MARKER " or " CUT_MARKER
              " changed. Gate on the whole program, with no filters."};
}
