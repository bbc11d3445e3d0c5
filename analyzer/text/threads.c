// Threads and processes, with wall time beside CPU time so that waiting is plain.
#include "analyzer/text/view.h"
#include "analyzer/views/process_titles.h"

enum { USUAL_ROWS = 20, REMARK_COLUMN = 9, LEAST_NAME_WIDTH = 16 };

struct worker {
    struct figures figures;
    const char *identity;
    int64_t wall_ns, cpu_ns;
    int64_t thread_ns, threads; // the threads' wall times added up, and their number
    int64_t wait_ns, preempted_ns;
    bool was_paused;
    const struct process *process;       // NULL for a thread
    const struct function *top_function; // a process's, by self value; or NULL
    int64_t top_value;
};

static struct worker thread_worker(struct report *report, size_t index)
{
    const struct thread *thread = &report->profile->threads.items[index];
    const struct process *process = &report->profile->processes.items[thread->process];
    struct writer title = {0};

    write_thread_title(&title, report->profile, thread);
    return (struct worker){
        .figures = {.name = report_keep(report, &title), .index = index},
        .identity = thread->group_size > 1
                        ? report_format(report, "%u/%s threads", process->pid,
                                        readable_count(thread->group_size).text)
                        : report_format(report, "%u/%u", process->pid, thread->tid),
    };
}

// Where waiting was not measured, it is the share of the wall time that was not CPU time.
static struct readable waiting_of(const struct worker *worker, bool is_measured)
{
    if (is_measured)
        return readable_duration(worker->wait_ns);
    if (worker->was_paused)
        return (struct readable){"paused"};
    return readable_share(amount_max(worker->thread_ns - worker->cpu_ns, 0), worker->thread_ns);
}

// What else tells a process from the others, which the columns have no room for.
static const char *remark_on_process(struct report *report, const struct worker *worker)
{
    const struct process *process = worker->process;
    int64_t start_ns = process->start_unix_ns - report->profile->processes.items->start_unix_ns;
    struct writer text = {0};

    write_format(&text, "parent %u, started %s", process->parent_pid,
                 start_ns > 0 ? report_format(report, "at +%s", readable_duration(start_ns).text)
                              : "first");
    if (process->signal != 0)
        write_format(&text, ", killed by %s", signal_name(process->signal).text);
    else if (process->ending == ENDING_EXEC)
        write_string(&text, ", ended by exec");
    else if (process->exit_status != 0)
        write_format(&text, ", exit status %u", process->exit_status);
    if (worker->top_function) {
        write_format(&text, "; %s in ",
                     readable_share(worker->top_value, worker->figures.total).text);

        int room = report->options->width - REMARK_COLUMN - (int)text.bytes.count;

        write_fitted_name(&text, report_short_name(report, worker->top_function),
                          report->options->full_names ? INT32_MAX
                                                      : (int)amount_max(room, LEAST_NAME_WIDTH));
    }
    return report_keep(report, &text);
}

static void add_worker(struct report *report, struct table *table, const struct worker *worker,
                       bool has_waits)
{
    table_add_row(table,
                  (struct table_row){.name = worker->figures.name,
                                     .note = worker->identity,
                                     .figure_style = report_heat(report, worker->figures.total)});
    table_add_cell(table, report_value(report, NULL, worker->figures.total).text);
    table_add_cell(table, report_share(report, worker->figures.total).text);
    table_add_cell(
        table,
        report_sum_of_calls(report, worker->figures.calls, report->profile->lacks_some_calls).text);
    table_add_cell(table, readable_duration(worker->wall_ns).text);
    table_add_cell(table, readable_duration(worker->cpu_ns).text);
    table_add_cell(table, waiting_of(worker, has_waits).text);
    table_add_cell(table, readable_duration(worker->preempted_ns).text);
    table_add_cell(table, readable_count(worker->threads).text);
    if (worker->process && report->profile->processes.count > 1)
        table_add_row(table, (struct table_row){.name = remark_on_process(report, worker),
                                                .name_style = STYLE_FAINT,
                                                .is_remark = true});
}

static void write_workers(struct report *report, struct worker *workers, size_t count,
                          bool are_processes)
{
    bool has_waits = profile_has_metric(report->profile, METRIC_WAIT);
    bool are_all_single = count > 1;

    for (size_t index = 0; index < count; index++)
        are_all_single &= workers[index].threads <= 1;

    const struct table_column columns[] = {
        {"Total", 0},
        {"%", 4},
        {report_calls_heading(report), 3},
        {"Wall", 0},
        {"CPU", 1},
        {"Waiting", 2},
        {report->waits.preempted_ns ? "Preempted" : NULL, are_processes ? TABLE_DROP_FIRST : 6},
        {are_processes && !are_all_single ? "Threads" : NULL, 5},
    };
    struct table table = are_processes ? table_of(columns, "Command", "Pid")
                                       : table_of(columns, "Thread", "Pid/tid");
    size_t limit = report_limit(report, USUAL_ROWS, count), shown = 0;
    int64_t rest_value = 0;

    table.has_plain_names = true;
    table.remark_column = REMARK_COLUMN;
    figures_sort(workers, count, sizeof *workers, report->options->sort, SORT_TOTAL);
    for (size_t index = 0; index < count; index++) {
        if (shown < limit && !report_is_small(report, workers[index].figures.total)) {
            add_worker(report, &table, &workers[index], has_waits);
            shown++;
        } else {
            amount_add(&rest_value, workers[index].figures.total);
        }
    }
    report_note_rest(report, count - shown, are_processes ? "process" : "thread",
                     are_processes ? "processes" : "threads", rest_value);
    if (report->summary.was_paused && has_waits)
        report_note(report, "Wall and CPU time include pauses.");
    else if (report->summary.was_paused)
        report_note(report, "Wall and CPU time include pauses, so they cannot tell how long a "
                            "paused thread waited while it was recorded.");
    report_write_table(report, &table);
}

static void add_thread(struct worker *worker, const struct report *report, size_t index,
                       const struct amounts *totals)
{
    const struct thread *thread = &report->profile->threads.items[index];

    worker->threads++;
    amount_add(&worker->figures.total, totals[index].values[report->metric]);
    amount_add(&worker->figures.calls, totals[index].values[METRIC_CALLS]);
    amount_add(&worker->wait_ns, totals[index].values[METRIC_WAIT]);
    amount_add(&worker->cpu_ns, thread->cpu_ns);
    amount_add(&worker->thread_ns, thread->wall_ns);
    amount_add(&worker->preempted_ns, thread->preempted_ns);
    worker->was_paused |= thread->was_paused;
}

// Threads whose calls were counted together are one row.
void view_threads(struct report *report)
{
    const struct profile *profile = report->profile;
    struct amounts *totals = total_by_thread(profile);
    struct worker *workers = memory_allocate(profile->threads.count, sizeof *workers);
    size_t count = 0;

    for (uint32_t index = 0; index < profile->threads.count; index++)
        workers[index] = thread_worker(report, index);
    for (uint32_t index = 0; index < profile->threads.count; index++) {
        struct worker *worker = &workers[thread_holder(profile, index)];

        add_thread(worker, report, index, totals);
        worker->wall_ns = worker->thread_ns;
    }
    for (uint32_t index = 0; index < profile->threads.count; index++) {
        if (thread_holder(profile, index) == index)
            workers[count++] = workers[index];
    }
    write_workers(report, workers, count, false);
    free(workers);
    free(totals);
}

static struct worker process_worker(struct report *report, size_t index)
{
    const struct process *process = &report->profile->processes.items[index];
    struct writer title = {0};

    if (report->options->full_names)
        write_string(&title, process->command);
    else
        write_process_title(&title, report->profile, process);
    if (process->others > 0)
        write_format(&title, ", %s times", readable_count(1 + (int64_t)process->others).text);
    return (struct worker){.figures = {.name = report_keep(report, &title), .index = index},
                           .identity = report_process(report, process),
                           .wall_ns = process->wall_ns,
                           .process = process};
}

static void find_top_functions(const struct report *report, struct worker *workers)
{
    const struct profile *profile = report->profile;
    ARRAY(int64_t) sums = {0};
    struct map numbers = {0};

    for (size_t index = 0; index < profile->values[report->metric].count; index++) {
        const struct tally *tally = &profile->tallies.items[index];
        const struct thread *thread = &profile->threads.items[tally->thread];
        uint32_t function = profile->paths.items[tally->path].function;
        struct worker *worker = &workers[thread->process];

        // A pool's tallies are those of many ranks.
        if (thread->pool != NONE || profile->functions.items[function].is_marker)
            continue;

        uint32_t number = map_number(&numbers, thread->process, function);

        if (number == sums.count)
            array_append(&sums, 0);
        amount_add(&sums.items[number], profile_value(profile, report->metric, index));
        if (sums.items[number] > worker->top_value) {
            worker->top_value = sums.items[number];
            worker->top_function = &profile->functions.items[function];
        }
    }
    map_free(&numbers);
    array_free(&sums);
}

void view_processes(struct report *report)
{
    const struct profile *profile = report->profile;
    struct amounts *totals = total_by_thread(profile);
    struct worker *workers = memory_allocate(profile->processes.count, sizeof *workers);

    for (size_t index = 0; index < profile->processes.count; index++)
        workers[index] = process_worker(report, index);
    find_top_functions(report, workers);
    for (size_t index = 0; index < profile->threads.count; index++)
        add_thread(&workers[profile->threads.items[index].process], report, index, totals);
    write_workers(report, workers, profile->processes.count, true);
    free(workers);
    free(totals);
}
