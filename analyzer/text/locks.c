// Each lock that threads waited for, then the stacks that waited. Conditions come apart.
#include "analyzer/views/locks.h"
#include "analyzer/text/view.h"

enum { USUAL_LOCKS = 10, USUAL_WAITERS = 5 };

struct listing {
    struct report *report;
    struct lock_table locks;
    struct table table;
    int64_t whole_ns;
};

static const char *stack_text(struct report *report, const struct wait *wait)
{
    const char *stack = report_stack(report, wait->path);

    return wait->kind == WAIT_READ_LOCK || wait->kind == WAIT_WRITE_LOCK
               ? report_format(report, "to %s, in %s", wait_kind_names[wait->kind], stack)
               : stack;
}

static void add_row(struct listing *listing, struct table_row row, struct waiting waiting)
{
    struct table *table = &listing->table;

    table_add_row(table, row);
    table_add_cell(table, readable_duration(waiting.ns).text);
    table_add_cell(table, readable_share(waiting.ns, listing->whole_ns).text);
    table_add_cell(table, readable_count(waiting.count).text);
    table_add_cell(table,
                   report_duration(waiting.count, waiting.ns / amount_max(waiting.count, 1)).text);
    table_add_cell(table, report_duration(waiting.count, waiting.longest_ns).text);
}

static void add_lock(struct listing *listing, const struct lock_row *lock)
{
    struct report *report = listing->report;
    const struct profile *profile = report->profile;
    size_t shown = report_limit(report, USUAL_WAITERS, lock->waiter_count);
    char *name = lock_name(profile, lock);
    struct table_row heading = {.name = arena_copy_string(&report->arena, name),
                                .note = lock_type(lock),
                                .figure_style = STYLE_BOLD,
                                .name_style = STYLE_BOLD};

    free(name);
    if (lock->process != NONE && profile->processes.count > 1)
        heading.note = report_format(report, "%s, pid %u", heading.note,
                                     profile->processes.items[lock->process].pid);
    add_row(listing, heading, lock->waiting);
    for (size_t index = 0; index < shown; index++) {
        const struct waiter *waiter = &listing->locks.waiters.items[lock->first_waiter + index];
        struct table_row row = {.prefix = "  ", .name = stack_text(report, waiter->first)};

        add_row(
            listing,
            row_with_place(row, report_own_site(report, waiter->first->path, waiter->first->site)),
            waiter->waiting);
    }
    if (shown < lock->waiter_count)
        table_add_row(&listing->table,
                      (struct table_row){
                          .prefix = "  ",
                          .name = report_format(report, "%zu more", lock->waiter_count - shown),
                          .name_style = STYLE_FAINT});
}

static void write_kind(struct listing *listing, bool of_conditions)
{
    struct report *report = listing->report;
    const struct table_column columns[] = {{"Waited", 0},
                                           {"%", 3},
                                           {"Waits", 0},
                                           {"Mean", 2},
                                           {report->profile->lacks_extremes ? NULL : "Max", 1}};
    size_t limit = report_limit(report, USUAL_LOCKS, SIZE_MAX), count = 0;

    listing->whole_ns = sum_of_metric(
        report->profile,
        profile_metric(report->profile, of_conditions ? "condition_wait_ns" : "lock_wait_ns"));
    listing->table = table_of(
        columns, of_conditions ? "Condition, then who waited" : "Lock, then who waited", "Source");
    listing->table.has_stacks = true;
    array_each(lock, &listing->locks.locks) {
        if ((lock->first->kind == WAIT_CONDITION) == of_conditions && count++ < limit)
            add_lock(listing, lock);
    }
    report_note_more(report, count, limit, NULL);
    if (count > 0) {
        report_write_table(report, &listing->table);
    } else if (!of_conditions) {
        report_remark(report, "No thread had to wait for a lock.");
    }
}

void view_locks(struct report *report)
{
    struct listing listing = {.report = report};

    lock_table_build(&listing.locks, report->profile);
    write_kind(&listing, false);
    write_kind(&listing, true);
    lock_table_free(&listing.locks);
}
