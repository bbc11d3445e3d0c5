// The header's line on when the run was, so that an old trace is not taken for the latest run's.
// It is the only part of any output that depends on the present time.
#include "analyzer/text/report.h"

#include <time.h>

#define SECOND INT64_C(1000000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define YEAR (365 * DAY)

// A machine whose clock was never set starts in 1970.
#define EARLIEST_BELIEVED (30 * YEAR)

// A run's end is worked out from its length by another clock, and hosts' clocks differ a little.
#define CLOCK_SLACK (2 * SECOND)

// The processes of one run, or the ranks of one job. Moments are in Unix time.
struct run {
    int64_t start, last; // `last` is the latest moment that any process is known to have reached
    int64_t last_exit;
    bool is_live, was_running;
};

struct runs {
    ARRAY(struct run) rows;
};

static struct runs find_runs(const struct profile *profile)
{
    struct runs runs = {0};
    struct map index = {0};

    array_each(process, &profile->processes) {
        bool is_rank = process->rank >= 0;
        uint32_t *slot = map_slot(&index, is_rank ? process->job_id : process->run_id, is_rank);

        if (*slot == NONE)
            *slot = array_append(&runs.rows, (struct run){.start = process->start_unix_ns});

        struct run *run = &runs.rows.items[*slot];
        int64_t last = amount_sum(process->start_unix_ns, process->wall_ns);
        bool is_running = process->ending == ENDING_RUNNING;

        run->start = amount_min(run->start, process->start_unix_ns);
        run->last = amount_max(run->last, last);
        if (process->ending == ENDING_EXIT)
            run->last_exit = amount_max(run->last_exit, last);
        run->was_running |= is_running;
        run->is_live |= is_running && !process->is_snapshot && !profile->is_from_pack;
    }
    map_free(&index);
    return runs;
}

static int compare_runs(const void *left, const void *right)
{
    const struct run *one = left, *other = right;

    return COMPARE(one->is_live, other->is_live) ?: COMPARE(one->last, other->last);
}

static const char *age_text(struct report *report, int64_t age)
{
    static const struct {
        int64_t size;
        const char *name;
    } units[] = {{YEAR, "years"}, {DAY, "days"}, {HOUR, "h"}, {MINUTE, "min"}};

    if (age < -CLOCK_SLACK)
        return "in the future, by this machine's clock";
    if (age < SECOND)
        return "just now";
    // From two of a unit on, so that rounding down takes off under a third.
    for (size_t index = 0; index < COUNT_OF(units); index++) {
        if (age >= 2 * units[index].size)
            return report_format(report, "%d %s ago", (int)(age / units[index].size),
                                 units[index].name);
    }
    return report_format(report, "%d s ago", (int)(age / SECOND));
}

static const char *run_text(struct report *report, const struct run *run, int64_t now)
{
    // A span's processes start where the span does.
    if (run->is_live && (report->profile->span || run->start < EARLIEST_BELIEVED))
        return "is still running";
    if (run->is_live)
        return report_format(report, "is still running, and started %s",
                             age_text(report, now - run->start));
    if (run->start < EARLIEST_BELIEVED)
        return "was at an unknown time";
    // A process that was killed, or that a sampler let go, may have outlived its last record.
    return report_format(report, "%s %s",
                         run->was_running                      ? "was still running"
                         : run->last - run->last_exit < SECOND ? "ended"
                                                               : "was last recorded",
                         age_text(report, now - run->last));
}

void report_write_age(struct report *report)
{
    struct runs runs = find_runs(report->profile);
    struct timespec present;

    clock_gettime(CLOCK_REALTIME, &present);
    array_sort(&runs.rows, compare_runs);

    int64_t now = present.tv_sec * SECOND + present.tv_nsec;
    const char *newest = run_text(report, &array_last(&runs.rows), now);

    if (runs.rows.count == 1)
        report_paragraph(report, "Run       ", "%s", newest);
    else
        report_paragraph(report, "Runs      ", "%s; the newest %s; the oldest %s",
                         readable_count((int64_t)runs.rows.count).text, newest,
                         run_text(report, runs.rows.items, now));
    array_free(&runs.rows);
}
