#include "analyzer/pack/layout.h"

#include <string.h>
#include <zlib.h>

#define FIELD(title, member, ...)                                                                  \
    {                                                                                              \
        title, offsetof(ROW, member), sizeof((ROW *)0)->member, .kind = __VA_ARGS__                \
    }
#define COLUMN(member, ...) FIELD(#member, member, __VA_ARGS__)
#define OPTIONAL_STRING COLUMN_STRING, .is_optional = true
#define INDEX(table) COLUMN_INDEX, .target = table
#define OPTIONAL_INDEX(table) COLUMN_INDEX, .is_optional = true, .target = table

static const char *const endings[] = {[ENDING_EXIT] = "exit",
                                      [ENDING_EXEC] = "exec",
                                      [ENDING_ABRUPT] = "abrupt",
                                      [ENDING_RUNNING] = "running",
                                      NULL};
static const char *const timings[] = {
    [TIMING_CYCLES] = "cycles", [TIMING_SAMPLES] = "samples", [TIMING_NONE] = "none", NULL};
static const char *const samplers[] = {
    [SAMPLER_NONE] = "none", [SAMPLER_PERF] = "perf", [SAMPLER_TIMER] = "timer", NULL};

#define ROW struct profile
static const struct pack_column profile_columns[] = {
    COLUMN(complete, COLUMN_FLAG),
    COLUMN(shortened, OPTIONAL_INDEX(TABLE_FUNCTIONS)),
};
#undef ROW

static const struct pack_column warning_columns[] = {
    {"text", 0, sizeof(const char *), .kind = COLUMN_STRING},
};

#define ROW struct process
static const struct pack_column process_columns[] = {
    COLUMN(image_id, COLUMN_NUMBER),
    COLUMN(run_id, COLUMN_NUMBER),
    COLUMN(trace, COLUMN_STRING),
    COLUMN(host, COLUMN_STRING),
    COLUMN(command, COLUMN_STRING),
    COLUMN(program, COLUMN_STRING),
    COLUMN(arguments_key, COLUMN_NUMBER),
    COLUMN(clock, COLUMN_STRING),
    COLUMN(event, OPTIONAL_STRING),
    COLUMN(timing, COLUMN_WORD, .words = timings),
    COLUMN(sample_hz, COLUMN_NUMBER),
    COLUMN(is_filtered, COLUMN_FLAG),
    COLUMN(is_snapshot, COLUMN_FLAG),
    COLUMN(probes, COLUMN_NUMBER),
    COLUMN(kernel_start_time, COLUMN_NUMBER),
    COLUMN(pid, COLUMN_NUMBER),
    COLUMN(parent_pid, COLUMN_NUMBER),
    COLUMN(rank, COLUMN_SIGNED),
    COLUMN(job_id, COLUMN_NUMBER),
    COLUMN(job_size, COLUMN_NUMBER),
    COLUMN(ending, COLUMN_WORD, .words = endings),
    COLUMN(has_exit_status, COLUMN_FLAG),
    COLUMN(exit_status, COLUMN_NUMBER),
    COLUMN(signal, COLUMN_NUMBER),
    COLUMN(start_unix_ns, COLUMN_AMOUNT),
    COLUMN(wall_ns, COLUMN_AMOUNT),
    COLUMN(paused_ns, COLUMN_AMOUNT),
    COLUMN(dropped_calls, COLUMN_AMOUNT),
};
#undef ROW

#define ROW struct thread
static const struct pack_column thread_columns[] = {
    COLUMN(process, INDEX(TABLE_PROCESSES)),
    COLUMN(pool, OPTIONAL_INDEX(TABLE_THREADS)),
    COLUMN(holder, OPTIONAL_INDEX(TABLE_THREADS)),
    COLUMN(group_size, COLUMN_NUMBER),
    COLUMN(tid, COLUMN_NUMBER),
    COLUMN(name, COLUMN_STRING),
    COLUMN(wall_ns, COLUMN_AMOUNT),
    COLUMN(cpu_ns, COLUMN_AMOUNT),
    COLUMN(outside_ns, COLUMN_AMOUNT),
    COLUMN(overhead_ns, COLUMN_AMOUNT),
    COLUMN(was_paused, COLUMN_FLAG),
    COLUMN(paused_ns, COLUMN_AMOUNT),
    COLUMN(paused_cpu_ns, COLUMN_AMOUNT),
    COLUMN(preempted_ns, COLUMN_AMOUNT),
    COLUMN(call_doubt_ns, COLUMN_REAL),
    COLUMN(sampler, COLUMN_WORD, .words = samplers),
    COLUMN(misses_kernel, COLUMN_FLAG),
    COLUMN(samples, COLUMN_AMOUNT),
    COLUMN(sampled_weight, COLUMN_AMOUNT),
    COLUMN(unseen_ns, COLUMN_AMOUNT),
    COLUMN(outside_events, COLUMN_AMOUNT),
    COLUMN(overhead_events, COLUMN_AMOUNT),
};
#undef ROW

#define ROW struct module
static const struct pack_column module_columns[] = {
    COLUMN(name, COLUMN_STRING),
    COLUMN(path, COLUMN_STRING),
    COLUMN(build_id, OPTIONAL_STRING),
};
#undef ROW

#define ROW struct mapping
static const struct pack_column mapping_columns[] = {
    COLUMN(process, INDEX(TABLE_PROCESSES)),
    COLUMN(module, INDEX(TABLE_MODULES)),
    COLUMN(start, COLUMN_NUMBER),
    COLUMN(end, COLUMN_NUMBER),
    COLUMN(load_bias, COLUMN_NUMBER),
};
#undef ROW

#define ROW struct function
static const struct pack_column function_columns[] = {
    COLUMN(name, COLUMN_STRING),
    COLUMN(symbol, COLUMN_STRING),
    COLUMN(signature, COLUMN_STRING),
    FIELD("file", source.file, OPTIONAL_STRING),
    FIELD("line", source.line, COLUMN_NUMBER),
    COLUMN(module, OPTIONAL_INDEX(TABLE_MODULES)),
    COLUMN(address, COLUMN_NUMBER),
    COLUMN(kind, COLUMN_WORD, .words = function_kind_names),
    COLUMN(is_marker, COLUMN_FLAG),
    COLUMN(is_uncounted, COLUMN_FLAG),
    COLUMN(is_throttled, COLUMN_FLAG),
    COLUMN(waits_in_mpi, COLUMN_FLAG),
    COLUMN(makes_tail_calls, COLUMN_FLAG),
    COLUMN(jumps_out, COLUMN_FLAG),
};
#undef ROW

#define ROW struct site
static const struct pack_column site_columns[] = {
    FIELD("file", source.file, OPTIONAL_STRING),
    FIELD("line", source.line, COLUMN_NUMBER),
    COLUMN(module, OPTIONAL_INDEX(TABLE_MODULES)),
    COLUMN(address, COLUMN_NUMBER),
};
#undef ROW

#define ROW struct path
static const struct pack_column path_columns[] = {
    COLUMN(parent, OPTIONAL_INDEX(TABLE_PATHS)),
    COLUMN(function, INDEX(TABLE_FUNCTIONS)),
    COLUMN(site, OPTIONAL_INDEX(TABLE_SITES)),
};
#undef ROW

#define ROW struct tally
static const struct pack_column tally_columns[] = {
    COLUMN(thread, INDEX(TABLE_THREADS)),
    COLUMN(path, INDEX(TABLE_PATHS)),
};
#undef ROW

#define ROW struct edge
static const struct pack_column edge_columns[] = {
    COLUMN(thread, INDEX(TABLE_THREADS)), COLUMN(caller, OPTIONAL_INDEX(TABLE_PATHS)),
    COLUMN(callee, INDEX(TABLE_PATHS)),   COLUMN(site, OPTIONAL_INDEX(TABLE_SITES)),
    COLUMN(calls, COLUMN_AMOUNT),         COLUMN(sum_ns, COLUMN_SIGNED),
    COLUMN(min_ns, COLUMN_SIGNED),        COLUMN(max_ns, COLUMN_SIGNED),
    COLUMN(leaks, COLUMN_FLAG),           COLUMN(hides_open_calls, COLUMN_FLAG),
};
#undef ROW

#define ROW struct hit
static const struct pack_column hit_columns[] = {
    COLUMN(thread, INDEX(TABLE_THREADS)), COLUMN(path, INDEX(TABLE_PATHS)),
    COLUMN(site, INDEX(TABLE_SITES)),     COLUMN(own_site, INDEX(TABLE_SITES)),
    COLUMN(weight, COLUMN_AMOUNT),        COLUMN(metric, COLUMN_METRIC),
};
#undef ROW

#define ROW struct wait
static const struct pack_column wait_columns[] = {
    COLUMN(thread, INDEX(TABLE_THREADS)),
    COLUMN(path, INDEX(TABLE_PATHS)),
    COLUMN(site, OPTIONAL_INDEX(TABLE_SITES)),
    COLUMN(kind, COLUMN_WORD, .words = wait_kind_names),
    COLUMN(variable, OPTIONAL_STRING),
    COLUMN(module, OPTIONAL_INDEX(TABLE_MODULES)),
    COLUMN(address, COLUMN_NUMBER),
    COLUMN(count, COLUMN_AMOUNT),
    COLUMN(ns, COLUMN_AMOUNT),
    COLUMN(longest_ns, COLUMN_AMOUNT),
};
#undef ROW

#define ROW struct gauge
static const struct pack_column gauge_columns[] = {
    COLUMN(process, INDEX(TABLE_PROCESSES)),
    COLUMN(name, COLUMN_STRING),
    COLUMN(is_counter, COLUMN_FLAG),
    COLUMN(count, COLUMN_AMOUNT),
    COLUMN(last, COLUMN_SIGNED),
    COLUMN(min, COLUMN_SIGNED),
    COLUMN(max, COLUMN_SIGNED),
};
#undef ROW

#define ROW struct rank_spread
static const struct pack_column spread_columns[] = {
    COLUMN(function, INDEX(TABLE_FUNCTIONS)),
    COLUMN(metric, COLUMN_METRIC),
    COLUMN(is_total, COLUMN_FLAG),
    COLUMN(max_rank, COLUMN_SIGNED),
    COLUMN(ranks, COLUMN_AMOUNT),
    COLUMN(min, COLUMN_AMOUNT),
    COLUMN(max, COLUMN_AMOUNT),
    COLUMN(sum, COLUMN_AMOUNT),
};
#undef ROW

#define ROW struct subtotal
static const struct pack_column subtotal_columns[] = {
    COLUMN(thread, INDEX(TABLE_THREADS)),
    COLUMN(metric, COLUMN_METRIC),
    COLUMN(value, COLUMN_AMOUNT),
    COLUMN(in_mpi, COLUMN_AMOUNT),
};
#undef ROW

#define TABLE(array, columns)                                                                      \
    {                                                                                              \
#array, offsetof(struct profile, array), sizeof *((struct profile *)0)->array.items,       \
            columns, COUNT_OF(columns)                                                             \
    }

const struct pack_table pack_tables[TABLE_COUNT] = {
    [TABLE_PROFILE] = {"profile", 0, sizeof(struct profile), profile_columns,
                       COUNT_OF(profile_columns)},
    [TABLE_WARNINGS] = TABLE(warnings, warning_columns),
    [TABLE_PROCESSES] = TABLE(processes, process_columns),
    [TABLE_THREADS] = TABLE(threads, thread_columns),
    [TABLE_MODULES] = TABLE(modules, module_columns),
    [TABLE_MAPPINGS] = TABLE(mappings, mapping_columns),
    [TABLE_FUNCTIONS] = TABLE(functions, function_columns),
    [TABLE_SITES] = TABLE(sites, site_columns),
    [TABLE_PATHS] = TABLE(paths, path_columns),
    [TABLE_TALLIES] = TABLE(tallies, tally_columns),
    [TABLE_EDGES] = TABLE(edges, edge_columns),
    [TABLE_HITS] = TABLE(hits, hit_columns),
    [TABLE_WAITS] = TABLE(waits, wait_columns),
    [TABLE_GAUGES] = TABLE(gauges, gauge_columns),
    [TABLE_SPREADS] = TABLE(spreads, spread_columns),
    [TABLE_SUBTOTALS] = TABLE(subtotals, subtotal_columns),
};

// Every ARRAY is laid out as this one is.
typedef ARRAY(char) any_array;

struct pack_rows pack_rows_of(const struct profile *profile, enum table_id table)
{
    any_array array;

    if (table == TABLE_PROFILE)
        return (struct pack_rows){(char *)profile, 1};
    memcpy(&array, (const char *)profile + pack_tables[table].array_offset, sizeof array);
    return (struct pack_rows){array.items, array.count};
}

struct pack_rows pack_rows_create(struct profile *profile, enum table_id table, size_t count)
{
    if (table != TABLE_PROFILE) {
        any_array array = {memory_allocate(count, pack_tables[table].row_size), count, count};

        memcpy((char *)profile + pack_tables[table].array_offset, &array, sizeof array);
    }
    return pack_rows_of(profile, table);
}

uint32_t pack_section_check(const struct pack_section *section, const void *stored)
{
    size_t skipped = sizeof section->check;
    uLong check = crc32_z(0, (const Bytef *)section + skipped, sizeof *section - skipped);

    return section->stored_size ? crc32_z(check, stored, section->stored_size) : check;
}
