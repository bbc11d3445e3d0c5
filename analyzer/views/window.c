#include "analyzer/views/window.h"

struct lifetime {
    int64_t start, end, paused;
    int64_t recorded; // up to `end`, by this process and those that ended before it
};

static int64_t end_of(const struct process *process)
{
    return amount_sum(process->start_unix_ns, process->wall_ns);
}

static int64_t running_ns(const struct profile *profile)
{
    int64_t sum = 0, covered_until = 0;

    array_each(process, &profile->processes) {
        int64_t start = amount_max(process->start_unix_ns, covered_until);

        covered_until = amount_max(start, end_of(process));
        amount_add(&sum, covered_until - start);
    }
    return sum;
}

static int compare_ends(const void *left, const void *right)
{
    return COMPARE(((const struct lifetime *)left)->end, ((const struct lifetime *)right)->end);
}

// What the process is sure to have recorded after a moment, wherever its pauses fell.
static int64_t recorded_after(const struct lifetime *life, int64_t moment)
{
    return amount_max(life->end - amount_max(life->start, moment) - life->paused, 0);
}

// The best chain of processes, of which each counts from the end of the one before.
static int64_t unpaused_ns(const struct profile *profile)
{
    ARRAY(struct lifetime) lives = {0};

    array_each(process, &profile->processes)
        array_append(&lives, (struct lifetime){process->start_unix_ns, end_of(process),
                                               process->paused_ns, 0});
    array_sort(&lives, compare_ends);
    array_each(life, &lives) {
        life->recorded = recorded_after(life, 0);
        for (size_t index = life - lives.items; index-- > 0;) {
            const struct lifetime *before = &lives.items[index];

            life->recorded = amount_max(
                life->recorded, amount_sum(before->recorded, recorded_after(life, before->end)));
            if (before->end <= life->start)
                break;
        }
    }

    int64_t recorded = array_last(&lives).recorded;

    array_free(&lives);
    return recorded;
}

// With no pause the two agree, and the first stays fast however many ranks overlap.
int64_t recorded_wall_ns(const struct profile *profile)
{
    array_each(process, &profile->processes) {
        if (process->paused_ns > 0)
            return unpaused_ns(profile);
    }
    return running_ns(profile);
}
