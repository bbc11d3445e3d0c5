// A first process must exit, and with the statuses that the other side has. Its descendants may end
// in any way, as long as the other side's do too: tests expect failures, and servers kill workers.
#include "analyzer/diff/endings.h"

#include <signal.h>
#include <string.h>

// An outcome is an exit status, or one of these.
enum {
    OUTCOME_UNKNOWN = 256,
    OUTCOME_ABRUPT,
    OUTCOME_RUNNING,
    OUTCOME_SIGNAL,
    OUTCOME_COUNT = 512
};

enum role { ROLE_FIRST, ROLE_CHILD, ROLE_COUNT };

struct example {
    const struct run *run;
    const struct process *process;
};

// Of one side's processes in one role, over the runs of one command.
struct histogram {
    double run_count, total;
    double counts[OUTCOME_COUNT];
    struct example examples[OUTCOME_COUNT];
};

static unsigned outcome_of(const struct process *process)
{
    if (process->signal != 0)
        return OUTCOME_SIGNAL + process->signal % (OUTCOME_COUNT - OUTCOME_SIGNAL);
    if (process->ending == ENDING_RUNNING)
        return OUTCOME_RUNNING;
    if (process->has_exit_status)
        return process->exit_status % OUTCOME_UNKNOWN;
    return process->ending == ENDING_ABRUPT ? OUTCOME_ABRUPT : OUTCOME_UNKNOWN;
}

static const char *describe(struct comparison *comparison, enum side side, struct example example)
{
    const struct process *process = example.process;
    struct string_pool *strings = &comparison->strings;
    unsigned outcome = outcome_of(process);
    const char *ending =
        outcome >= OUTCOME_SIGNAL
            ? intern_format(strings, "was killed by %s", signal_name(process->signal).text)
        : outcome == OUTCOME_RUNNING
            ? (process->is_snapshot ? "was still running" : "is still running")
        : outcome == OUTCOME_ABRUPT  ? "did not reach a normal exit"
        : outcome == OUTCOME_UNKNOWN ? "ended with a status that was not recorded"
                                     : intern_format(strings, "exited with status %u", outcome);

    return intern_format(strings, "%s %s run '%s' (%s) %s",
                         process->pid == example.run->first->pid ? "the"
                         : process->rank < 0                     ? "a child of the"
                                                                 : "a process of the",
                         side_names[side], example.run->first->command, process->trace, ending);
}

static void add_obstacle(struct comparison *comparison, enum side side, struct example example,
                         struct example other, const char *advice)
{
    comparison_add_obstacle(comparison, "Of the runs compared, %s, and %s. %s",
                            describe(comparison, side, example),
                            describe(comparison, other_side(side), other), advice);
}

const struct process *last_image_of(const struct run *run)
{
    const struct process *last = run->first;

    array_each(process, &run->processes) {
        if (last->ending == ENDING_EXEC && (*process)->pid == last->pid &&
            (*process)->host == last->host)
            last = *process;
    }
    return last;
}

// An image that another followed in its process has no ending of its own. Each rank has a first
// process.
static void count_run(struct histogram *histograms, const struct run *run)
{
    struct map firsts = {0}, lasts = {0};

    for (uint32_t index = 0; index < run->processes.count; index++) {
        const struct process *process = run->processes.items[index];
        uint32_t *first = map_slot(&firsts, process->run_id, process->rank);

        *first = *first == NONE ? process->pid : *first;
        *map_slot(&lasts, process->run_id, map_pair(process->rank, process->pid)) = index;
    }
    for (uint32_t index = 0; index < run->processes.count; index++) {
        const struct process *process = run->processes.items[index];
        bool is_first = map_find(&firsts, process->run_id, process->rank) == process->pid;
        struct histogram *histogram = &histograms[is_first ? ROLE_FIRST : ROLE_CHILD];
        unsigned outcome = outcome_of(process);

        if (process->ending == ENDING_EXEC &&
            map_find(&lasts, process->run_id, map_pair(process->rank, process->pid)) != index)
            continue;
        histogram->total++;
        if (histogram->counts[outcome]++ == 0)
            histogram->examples[outcome] = (struct example){run, process};
    }
    for (enum role role = 0; role < ROLE_COUNT; role++)
        histograms[role].run_count++;
    map_free(&firsts);
    map_free(&lasts);
}

// Both in a run and as a share: the number of children may vary.
static bool is_more_frequent(const struct histogram *one, const struct histogram *other,
                             unsigned outcome)
{
    return one->counts[outcome] * other->run_count > other->counts[outcome] * one->run_count &&
           (one->counts[outcome] * other->total > other->counts[outcome] * one->total ||
            other->counts[outcome] == 0);
}

// The ending that the other side has in place of one of this side's.
static struct example counterpart(const struct histogram *own, const struct histogram *others,
                                  enum role role)
{
    for (unsigned outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        if (is_more_frequent(&others[role], own, outcome))
            return others[role].examples[outcome];
    }

    const struct histogram *histogram = &others[others[role].total > 0 ? role : ROLE_FIRST];
    unsigned commonest = 0;

    for (unsigned outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        commonest = histogram->counts[outcome] > histogram->counts[commonest] ? outcome : commonest;
    return histogram->examples[commonest];
}

// Where the other side recorded no status, a failure counts only if it cut the work short.
static bool status_differs(const struct histogram *own, const struct histogram *other,
                           unsigned status)
{
    if (other->counts[OUTCOME_UNKNOWN] == 0)
        return is_more_frequent(own, other, status);

    const struct run *run = own->examples[status].run;
    const struct run *other_run = other->examples[OUTCOME_UNKNOWN].run;

    return other->counts[status] == 0 && run->calls < other_run->calls &&
           !runs_are_alike(run, other_run);
}

static bool is_crash(unsigned outcome)
{
    static const unsigned signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};

    for (size_t index = 0; index < COUNT_OF(signals); index++) {
        if (outcome == OUTCOME_SIGNAL + signals[index])
            return true;
    }
    return false;
}

// How many children are killed may be a race. And traces that record no status show a child's
// _exit or exec as an abrupt end.
static bool death_differs(const struct histogram *own, const struct histogram *other,
                          enum side side, unsigned outcome)
{
    if (is_crash(outcome))
        return is_more_frequent(own, other, outcome);
    return other->counts[outcome] == 0 && other->counts[OUTCOME_ABRUPT] == 0 &&
           (outcome != OUTCOME_ABRUPT || side == SIDE_NEW);
}

// NULL if there is nothing wrong with it.
static const char *advice_on(const struct histogram *own, const struct histogram *other,
                             enum side side, enum role role, unsigned outcome)
{
    if (outcome == OUTCOME_UNKNOWN)
        return NULL;
    if (outcome == OUTCOME_RUNNING)
        return own->examples[outcome].process->is_snapshot ? "Gates need whole runs."
                                                           : "Wait for it to end.";
    if (outcome > OUTCOME_UNKNOWN && role == ROLE_FIRST)
        return "Record a run that exits.";

    bool differs = outcome < OUTCOME_UNKNOWN ? status_differs(own, other, outcome)
                                             : death_differs(own, other, side, outcome);

    return differs ? "Only runs that end alike can be compared." : NULL;
}

// Status 0 is never the odd one out: the failure that it replaces is.
static void check_histograms(struct comparison *comparison,
                             struct histogram (*histograms)[ROLE_COUNT])
{
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        for (unsigned outcome = OUTCOME_COUNT - 1; outcome > 0; outcome--) {
            for (enum side side = SIDE_COUNT; side-- > 0;) {
                const struct histogram *own = &histograms[side][role],
                                       *others = histograms[other_side(side)];
                const char *advice = own->counts[outcome] > 0
                                         ? advice_on(own, &others[role], side, role, outcome)
                                         : NULL;

                if (advice) {
                    add_obstacle(comparison, side, own->examples[outcome],
                                 counterpart(own, others, role), advice);
                    return;
                }
            }
        }
    }
}

// Commands that were matched by a guess may be paired wrongly, and so are taken together.
static uint32_t group_of(const struct comparison *comparison, const struct run *run)
{
    return run->command != NONE && run->is_guessed ? comparison->command_count : run->command;
}

void endings_check(struct comparison *comparison)
{
    size_t size = sizeof(struct histogram[SIDE_COUNT][ROLE_COUNT]);
    struct histogram(*histograms)[ROLE_COUNT] = memory_allocate(1, size);

    for (uint32_t group = 0; group <= comparison->command_count; group++) {
        memset(histograms, 0, size);
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            array_each(run, &comparison->runs[side].list) {
                if (group_of(comparison, run) == group)
                    count_run(histograms[side], run);
            }
        }
        check_histograms(comparison, histograms);
    }
    free(histograms);
}
