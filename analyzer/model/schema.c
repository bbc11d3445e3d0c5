#include "analyzer/model/schema.h"

// Each describes a field of ROW.
#define FIELD(title, member, rule, ...)                                                            \
    {                                                                                              \
        title, offsetof(ROW, member), sizeof((ROW *)0)->member, rule, __VA_ARGS__                  \
    }
#define MERGED(member, rule, ...) FIELD(#member, member, rule, __VA_ARGS__)
#define COLUMN(member, ...) MERGED(member, MERGE_FIRST, __VA_ARGS__)
#define KEY(member, ...) MERGED(member, MERGE_KEY, __VA_ARGS__)
#define SUM(member) MERGED(member, MERGE_SUM, AMOUNT)
#define MIN(member) MERGED(member, MERGE_MIN, AMOUNT)
#define MAX(member) MERGED(member, MERGE_MAX, AMOUNT)
#define ANY(member) MERGED(member, MERGE_OR, FLAG)

#define NUMBER .kind = COLUMN_NUMBER
#define SIGNED .kind = COLUMN_SIGNED
#define AMOUNT .kind = COLUMN_AMOUNT
#define FLAG .kind = COLUMN_FLAG
#define REAL .kind = COLUMN_REAL
#define METRIC .kind = COLUMN_METRIC, .target = TABLE(metrics)
#define STRING .kind = COLUMN_STRING
#define OPTIONAL_STRING STRING, .is_optional = true
#define WORD(list) .kind = COLUMN_WORD, .words = list
#define INDEX(table) .kind = COLUMN_INDEX, .target = TABLE(table)
#define OPTIONAL_INDEX(table) INDEX(table), .is_optional = true

const char *const function_kind_names[] = {[FUNCTION_NATIVE] = "native",
                                           [FUNCTION_REGION] = "region",
                                           [FUNCTION_GENERATED] = "generated",
                                           NULL};

const char *const wait_kind_names[] = {[WAIT_MUTEX] = "mutex",
                                       [WAIT_READ_LOCK] = "read",
                                       [WAIT_WRITE_LOCK] = "write",
                                       [WAIT_CONDITION] = "condition",
                                       NULL};

const char *const unit_names[] = {
    [UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes", NULL};

const char *const ending_names[] = {[ENDING_EXIT] = "exit",
                                    [ENDING_EXEC] = "exec",
                                    [ENDING_ABRUPT] = "abrupt",
                                    [ENDING_RUNNING] = "running",
                                    NULL};

const char *const timing_names[] = {
    [TIMING_CYCLES] = "cycles", [TIMING_SAMPLES] = "samples", [TIMING_NONE] = "none", NULL};

const char *const sampler_names[] = {
    [SAMPLER_NONE] = "none", [SAMPLER_PERF] = "perf", [SAMPLER_TIMER] = "timer", NULL};

#define ROW struct profile
static const struct column_schema profile_columns[] = {
    COLUMN(complete, FLAG),
    COLUMN(shortened, OPTIONAL_INDEX(functions)),
};
#undef ROW

static const struct column_schema warning_columns[] = {
    {"text", 0, sizeof(const char *), MERGE_KEY, STRING},
};

#define ROW struct metric
static const struct column_schema metric_columns[] = {
    COLUMN(name, STRING),   COLUMN(unit, WORD(unit_names)), COLUMN(summary, STRING),
    COLUMN(advice, STRING), COLUMN(probe, NUMBER),          COLUMN(is_noisy, FLAG),
    COLUMN(is_level, FLAG), COLUMN(is_of_whole_run, FLAG),
};
#undef ROW

#define ROW struct process
static const struct column_schema process_columns[] = {
    COLUMN(image_id, NUMBER),
    COLUMN(run_id, NUMBER),
    COLUMN(trace, STRING),
    COLUMN(host, STRING),
    COLUMN(command, STRING),
    COLUMN(program, STRING),
    COLUMN(arguments_key, NUMBER),
    COLUMN(clock, STRING),
    COLUMN(event, OPTIONAL_STRING),
    COLUMN(timing, WORD(timing_names)),
    COLUMN(sample_hz, NUMBER),
    COLUMN(is_filtered, FLAG),
    COLUMN(is_snapshot, FLAG),
    COLUMN(probes, NUMBER),
    COLUMN(topics, NUMBER),
    COLUMN(has_timeline, FLAG),
    COLUMN(kernel_start_time, NUMBER),
    COLUMN(pid, NUMBER),
    COLUMN(parent_pid, NUMBER),
    COLUMN(rank, SIGNED),
    COLUMN(job_id, NUMBER),
    COLUMN(job_size, NUMBER),
    COLUMN(ending, WORD(ending_names)),
    COLUMN(has_exit_status, FLAG),
    COLUMN(exit_status, NUMBER),
    COLUMN(signal, NUMBER),
    COLUMN(start_unix_ns, AMOUNT),
    COLUMN(wall_ns, AMOUNT),
    COLUMN(paused_ns, AMOUNT),
    COLUMN(dropped_calls, AMOUNT),
};
#undef ROW

#define ROW struct thread
static const struct column_schema thread_columns[] = {
    COLUMN(process, INDEX(processes)),
    COLUMN(pool, OPTIONAL_INDEX(threads)),
    COLUMN(holder, OPTIONAL_INDEX(threads)),
    COLUMN(group_size, NUMBER),
    COLUMN(tid, NUMBER),
    COLUMN(name, STRING),
    COLUMN(wall_ns, AMOUNT),
    COLUMN(cpu_ns, AMOUNT),
    COLUMN(outside_ns, AMOUNT),
    COLUMN(overhead_ns, AMOUNT),
    COLUMN(was_paused, FLAG),
    COLUMN(paused_ns, AMOUNT),
    COLUMN(paused_cpu_ns, AMOUNT),
    COLUMN(preempted_ns, AMOUNT),
    COLUMN(call_doubt_ns, REAL),
    COLUMN(sampler, WORD(sampler_names)),
    COLUMN(misses_kernel, FLAG),
    COLUMN(samples, AMOUNT),
    COLUMN(sampled_weight, AMOUNT),
    COLUMN(unseen_ns, AMOUNT),
    COLUMN(outside_events, AMOUNT),
    COLUMN(overhead_events, AMOUNT),
};
#undef ROW

#define ROW struct module
static const struct column_schema module_columns[] = {
    COLUMN(name, STRING),
    COLUMN(path, STRING),
    COLUMN(build_id, OPTIONAL_STRING),
};
#undef ROW

#define ROW struct mapping
static const struct column_schema mapping_columns[] = {
    COLUMN(process, INDEX(processes)),
    COLUMN(module, INDEX(modules)),
    COLUMN(start, NUMBER),
    COLUMN(end, NUMBER),
    COLUMN(load_bias, NUMBER),
};
#undef ROW

#define ROW struct function
static const struct column_schema function_columns[] = {
    COLUMN(name, STRING),
    COLUMN(symbol, STRING),
    COLUMN(signature, STRING),
    FIELD("file", source.file, MERGE_FIRST, OPTIONAL_STRING),
    FIELD("line", source.line, MERGE_FIRST, NUMBER),
    COLUMN(module, OPTIONAL_INDEX(modules)),
    COLUMN(address, NUMBER),
    COLUMN(kind, WORD(function_kind_names)),
    COLUMN(is_marker, FLAG),
    COLUMN(is_uncounted, FLAG),
    COLUMN(is_throttled, FLAG),
    COLUMN(waits_in_mpi, FLAG),
    COLUMN(makes_tail_calls, FLAG),
    COLUMN(jumps_out, FLAG),
};
#undef ROW

#define ROW struct site
static const struct column_schema site_columns[] = {
    FIELD("file", source.file, MERGE_FIRST, OPTIONAL_STRING),
    FIELD("line", source.line, MERGE_FIRST, NUMBER),
    COLUMN(module, OPTIONAL_INDEX(modules)),
    COLUMN(address, NUMBER),
};
#undef ROW

#define ROW struct path
static const struct column_schema path_columns[] = {
    COLUMN(parent, OPTIONAL_INDEX(paths)),
    COLUMN(function, INDEX(functions)),
    COLUMN(site, OPTIONAL_INDEX(sites)),
};
#undef ROW

#define ROW struct tally
static const struct column_schema tally_columns[] = {
    COLUMN(thread, INDEX(threads)),
    COLUMN(path, INDEX(paths)),
};
#undef ROW

#define ROW struct edge
static const struct column_schema edge_columns[] = {
    KEY(thread, INDEX(threads)),
    KEY(callee, INDEX(paths)),
    KEY(caller, OPTIONAL_INDEX(paths)),
    KEY(site, OPTIONAL_INDEX(sites)),
    SUM(calls),
    MERGED(sum_ns, MERGE_SUM, SIGNED),
    MERGED(min_ns, MERGE_MIN, SIGNED),
    MERGED(max_ns, MERGE_MAX, SIGNED),
    FIELD("leaks", has_time_off_path, MERGE_OR, FLAG),
    ANY(hides_open_calls),
};
#undef ROW

#define ROW struct hit
static const struct column_schema hit_columns[] = {
    KEY(thread, INDEX(threads)), KEY(path, INDEX(paths)), KEY(site, INDEX(sites)),
    KEY(own_site, INDEX(sites)), KEY(metric, METRIC),     SUM(weight),
};
#undef ROW

#define ROW struct wait
static const struct column_schema wait_columns[] = {
    KEY(thread, INDEX(threads)),
    KEY(path, INDEX(paths)),
    KEY(site, OPTIONAL_INDEX(sites)),
    KEY(kind, WORD(wait_kind_names)),
    KEY(module, OPTIONAL_INDEX(modules)),
    KEY(address, NUMBER),
    COLUMN(variable, OPTIONAL_STRING),
    SUM(count),
    SUM(ns),
    MAX(longest_ns),
};
#undef ROW

#define ROW struct gauge
static const struct column_schema gauge_columns[] = {
    COLUMN(process, INDEX(processes)),
    COLUMN(name, STRING),
    COLUMN(is_counter, FLAG),
    COLUMN(count, AMOUNT),
    COLUMN(last, SIGNED),
    COLUMN(min, SIGNED),
    COLUMN(max, SIGNED),
};
#undef ROW

#define ROW struct rank_spread
static const struct column_schema spread_columns[] = {
    KEY(metric, METRIC),
    KEY(is_total, FLAG),
    KEY(function, INDEX(functions)),
    SUM(ranks),
    SUM(sum),
    MIN(min),
    MAX(max),
    MERGED(max_rank, MERGE_FOLLOW, SIGNED),
};
#undef ROW

#define ROW struct subtotal
static const struct column_schema subtotal_columns[] = {
    KEY(thread, INDEX(threads)),
    KEY(metric, METRIC),
    SUM(value),
    SUM(in_mpi),
};
#undef ROW

#define ROW struct topic_warning
static const struct column_schema topic_warning_columns[] = {
    KEY(topic, NUMBER),
    KEY(text, STRING),
    ANY(is_loss),
};
#undef ROW

#define ROW struct timeline_limits
static const struct column_schema timeline_limit_columns[] = {
    MIN(start_unix_ns),
    MAX(least_ns),
    MIN(depth),
    MAX(ring_mb),
};
#undef ROW

#define ROW struct durations
static const struct column_schema duration_columns[] = {
    KEY(process, INDEX(processes)),
    KEY(function, INDEX(functions)),
    SUM(entries),
    SUM(sum_ns),
    MERGED(self_ns, MERGE_SUM, SIGNED),
    SUM(total_ns),
    SUM(parts),
    SUM(parts_ns),
    SUM(open_calls),
    MIN(min_ns),
    MERGED(min_is_doubtful, MERGE_FOLLOW, FLAG),
    ANY(has_cut_calls),
    MIN(least_cut_ns),
    SUM(short_calls),
    MAX(short_ns),
    SUM(unknown_calls),
};
#undef ROW

#define ROW struct duration_bin
static const struct column_schema duration_bin_columns[] = {
    KEY(process, INDEX(processes)),
    KEY(function, INDEX(functions)),
    KEY(bucket, NUMBER),
    SUM(count),
    MAX(greatest_ns),
    MERGED(is_doubtful, MERGE_FOLLOW, FLAG),
};
#undef ROW

#define ROW struct slow_call
static const struct column_schema slow_call_columns[] = {
    KEY(process, INDEX(processes)), KEY(function, INDEX(functions)), KEY(duration_ns, AMOUNT),
    KEY(entered_unix_ns, SIGNED),   KEY(thread, INDEX(threads)),     KEY(depth, NUMBER),
    COLUMN(path, INDEX(paths)),     COLUMN(is_doubtful, FLAG),       COLUMN(is_cut, FLAG),
    COLUMN(is_open, FLAG),          COLUMN(began_in_pause, FLAG),    COLUMN(entered_earlier, FLAG),
};
#undef ROW

#define ROW struct holder
static const struct column_schema holder_columns[] = {
    COLUMN(process, INDEX(processes)),
    COLUMN(rows_below_parent, NUMBER),
    COLUMN(path, OPTIONAL_INDEX(paths)),
    COLUMN(site, OPTIONAL_INDEX(sites)),
    COLUMN(name, OPTIONAL_STRING),
    COLUMN(module, OPTIONAL_INDEX(modules)),
    COLUMN(blocks, AMOUNT),
    COLUMN(bytes, AMOUNT),
};
#undef ROW

#define ROW struct coverage_limits
static const struct column_schema coverage_limit_columns[] = {
    MERGED(doubts, MERGE_OR, NUMBER),
    ANY(has_optimised_lines),
    ANY(has_optimised_calls),
};
#undef ROW

#define ROW struct covered_function
static const struct column_schema covered_function_columns[] = {
    FIELD("file", source.file, MERGE_KEY, OPTIONAL_STRING),
    FIELD("line", source.line, MERGE_KEY, NUMBER),
    KEY(module, OPTIONAL_INDEX(modules)),
    KEY(address, NUMBER),
    KEY(symbol, STRING),
    COLUMN(name, STRING),
    COLUMN(signature, STRING),
    ANY(has_run),
    MERGED(doubts, MERGE_OR, NUMBER),
    SUM(calls),
    SUM(entries),
};
#undef ROW

#define ROW struct covered_line
static const struct column_schema covered_line_columns[] = {
    FIELD("file", source.file, MERGE_KEY, STRING),
    FIELD("line", source.line, MERGE_KEY, NUMBER),
    SUM(count),
    ANY(is_uncertain),
};
#undef ROW

// clang-format off
#define EACH_TABLE(table) \
    table(warnings, warning_columns, OWNER_NONE) \
    table(metrics, metric_columns, OWNER_NONE) \
    table(processes, process_columns, OWNER_NONE) \
    table(threads, thread_columns, OWNER_PROCESS) \
    table(modules, module_columns, OWNER_NONE) \
    table(mappings, mapping_columns, OWNER_PROCESS) \
    table(functions, function_columns, OWNER_NONE) \
    table(sites, site_columns, OWNER_NONE) \
    table(paths, path_columns, OWNER_NONE) \
    table(tallies, tally_columns, OWNER_TALLY) \
    table(edges, edge_columns, OWNER_TALLY) \
    table(hits, hit_columns, OWNER_TALLY) \
    table(waits, wait_columns, OWNER_TALLY) \
    table(gauges, gauge_columns, OWNER_PROCESS) \
    table(spreads, spread_columns, OWNER_ALL) \
    table(subtotals, subtotal_columns, OWNER_ALL) \
    table(topic_warnings, topic_warning_columns, OWNER_ALL) \
    table(timeline_limits, timeline_limit_columns, OWNER_ALL, TOPIC_TIMELINE) \
    table(durations, duration_columns, OWNER_PROCESS, TOPIC_TIMELINE) \
    table(duration_bins, duration_bin_columns, OWNER_PROCESS, TOPIC_TIMELINE) \
    table(slow_calls, slow_call_columns, OWNER_PROCESS, TOPIC_TIMELINE) \
    table(holders, holder_columns, OWNER_PROCESS, TOPIC_HOLDERS) \
    table(coverage_limits, coverage_limit_columns, OWNER_ALL, TOPIC_COVERAGE) \
    table(covered_functions, covered_function_columns, OWNER_ALL, TOPIC_COVERAGE) \
    table(covered_lines, covered_line_columns, OWNER_ALL, TOPIC_COVERAGE)
// clang-format on

#define SCHEMA(array, columns, ...)                                                                \
    [TABLE(array)] = {#array, sizeof *((struct profile *)0)->array.items, columns,                 \
                      COUNT_OF(columns), .owner = __VA_ARGS__},

const struct table_schema schemas[TABLE_COUNT + 1] = {
    [TABLE_COUNT] = {"profile", sizeof(struct profile), profile_columns, COUNT_OF(profile_columns),
                     .owner = OWNER_NONE},
    EACH_TABLE(SCHEMA)};
