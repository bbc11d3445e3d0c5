// The columns of each table of struct profile, in the terms of schema.c. Whoever includes this
// defines SCHEMA(owner, topic, column...), for the table that ROWS names.
//
// These are also a pack's columns and their types: see docs/pack-format.md. SUM, MIN and MAX are
// amounts, and ANY is a flag. FIELD gives a column whose field has another name.

#define ROWS warnings
SCHEMA(OWNER_NONE, 0,
    {"text", 0, sizeof(const char *), MERGE_KEY, STRING})
#undef ROWS

#define ROWS metrics
SCHEMA(OWNER_NONE, 0,
    COLUMN(name, STRING),   COLUMN(unit, WORD(unit_names)), COLUMN(summary, STRING),
    COLUMN(advice, STRING), COLUMN(probe, NUMBER),          COLUMN(is_noisy, FLAG),
    COLUMN(is_level, FLAG), COLUMN(is_of_whole_run, FLAG))
#undef ROWS

#define ROWS processes
SCHEMA(OWNER_NONE, 0,
    COLUMN(image_id, NUMBER),
    COLUMN(run_id, NUMBER),
    COLUMN(trace, STRING),
    COLUMN(host, STRING),
    COLUMN(command, STRING),
    COLUMN(command_spaces, OPTIONAL_STRING),
    COLUMN(program, STRING),
    COLUMN(arguments_key, NUMBER),
    COLUMN(clock, STRING),
    COLUMN(event, OPTIONAL_STRING),
    COLUMN(timing, WORD(timing_names)),
    COLUMN(sample_hz, NUMBER),
    COLUMN(is_filtered, FLAG),
    COLUMN(is_snapshot, FLAG),
    COLUMN(lacks_hooks, FLAG),
    COLUMN(others, NUMBER),
    COLUMN(probes, NUMBER),
    COLUMN(topics, NUMBER),
    COLUMN(has_timeline, FLAG),
    COLUMN(is_watching, FLAG),
    COLUMN(counts_lines, FLAG),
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
    COLUMN(dropped_calls, AMOUNT))
#undef ROWS

#define ROWS threads
SCHEMA(OWNER_PROCESS, 0,
    COLUMN(process, INDEX(processes)),
    COLUMN(pool, OPTIONAL_INDEX(threads)),
    COLUMN(holder, OPTIONAL_INDEX(threads)),
    COLUMN(group_size, NUMBER),
    COLUMN(tid, NUMBER),
    COLUMN(name, STRING),
    COLUMN(wall_ns, AMOUNT),
    COLUMN(cpu_ns, AMOUNT),
    COLUMN(outside_ns, AMOUNT),
    COLUMN(outside_cpu_ns, AMOUNT),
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
    COLUMN(rooted_ns, AMOUNT),
    COLUMN(cut_ns, AMOUNT),
    COLUMN(outside_events, AMOUNT),
    COLUMN(overhead_events, AMOUNT))
#undef ROWS

#define ROWS modules
SCHEMA(OWNER_NONE, 0,
    COLUMN(name, STRING),
    COLUMN(path, STRING),
    COLUMN(build_id, OPTIONAL_STRING),
    COLUMN(built_unix_ns, AMOUNT),
    ANY(is_covered),
    ANY(was_unreadable))
#undef ROWS

#define ROWS mappings
SCHEMA(OWNER_PROCESS, 0,
    COLUMN(process, INDEX(processes)),
    COLUMN(module, INDEX(modules)),
    COLUMN(start, NUMBER),
    COLUMN(end, NUMBER),
    COLUMN(load_bias, NUMBER))
#undef ROWS

#define ROWS functions
SCHEMA(OWNER_NONE, 0,
    COLUMN(name, STRING),
    COLUMN(symbol, STRING),
    COLUMN(signature, STRING),
    FIELD("file", source.file, MERGE_FIRST, OPTIONAL_STRING),
    FIELD("line", source.line, MERGE_FIRST, NUMBER),
    COLUMN(module, OPTIONAL_INDEX(modules)),
    COLUMN(address, NUMBER),
    COLUMN(kind, WORD(function_kind_names)),
    ANY(is_marker),
    MERGED(is_uncounted, MERGE_MIN, FLAG),
    ANY(is_throttled),
    ANY(is_watched),
    ANY(waits_in_mpi),
    ANY(makes_tail_calls),
    ANY(jumps_out),
    COLUMN(linked_name, OPTIONAL_STRING),
    COLUMN(linked_file, OPTIONAL_STRING),
    ANY(is_inlined),
    ANY(lacks_own_time))
#undef ROWS

#define ROWS inlined_functions
SCHEMA(OWNER_NONE, 0,
    COLUMN(name, STRING),
    COLUMN(symbol, STRING),
    COLUMN(signature, STRING),
    FIELD("file", source.file, MERGE_FIRST, OPTIONAL_STRING),
    FIELD("line", source.line, MERGE_FIRST, NUMBER),
    COLUMN(module, OPTIONAL_INDEX(modules)))
#undef ROWS

#define ROWS inlinings
SCHEMA(OWNER_NONE, 0,
    COLUMN(outer, OPTIONAL_INDEX(inlinings)),
    COLUMN(function, INDEX(inlined_functions)),
    FIELD("file", call.file, MERGE_FIRST, OPTIONAL_STRING),
    FIELD("line", call.line, MERGE_FIRST, NUMBER))
#undef ROWS

#define ROWS sites
SCHEMA(OWNER_NONE, 0,
    FIELD("file", source.file, MERGE_FIRST, OPTIONAL_STRING),
    FIELD("line", source.line, MERGE_FIRST, NUMBER),
    COLUMN(module, OPTIONAL_INDEX(modules)),
    COLUMN(address, NUMBER),
    COLUMN(inlining, OPTIONAL_INDEX(inlinings)),
    FIELD("innermost_file", innermost.file, MERGE_FIRST, OPTIONAL_STRING),
    FIELD("innermost_line", innermost.line, MERGE_FIRST, NUMBER))
#undef ROWS

#define ROWS paths
SCHEMA(OWNER_NONE, 0,
    COLUMN(parent, OPTIONAL_INDEX(paths)),
    COLUMN(function, INDEX(functions)),
    COLUMN(site, OPTIONAL_INDEX(sites)))
#undef ROWS

#define ROWS tallies
SCHEMA(OWNER_TALLY, 0,
    COLUMN(thread, INDEX(threads)),
    COLUMN(path, INDEX(paths)))
#undef ROWS

#define ROWS edges
SCHEMA(OWNER_TALLY, 0,
    KEY(thread, INDEX(threads)),
    KEY(callee, INDEX(paths)),
    KEY(caller, OPTIONAL_INDEX(paths)),
    KEY(site, OPTIONAL_INDEX(sites)),
    SUM(calls),
    MERGED(sum_ns, MERGE_SUM, SIGNED),
    MERGED(min_ns, MERGE_MIN, SIGNED),
    MERGED(max_ns, MERGE_MAX, SIGNED),
    FIELD("leaks", has_time_off_path, MERGE_OR, FLAG),
    ANY(hides_open_calls))
#undef ROWS

#define ROWS hits
SCHEMA(OWNER_TALLY, 0,
    KEY(thread, INDEX(threads)), KEY(path, INDEX(paths)), KEY(site, INDEX(sites)),
    KEY(own_site, INDEX(sites)), KEY(metric, METRIC),     SUM(weight))
#undef ROWS

#define ROWS waits
SCHEMA(OWNER_TALLY, 0,
    KEY(thread, INDEX(threads)),
    KEY(path, INDEX(paths)),
    KEY(site, OPTIONAL_INDEX(sites)),
    KEY(kind, WORD(wait_kind_names)),
    KEY(module, OPTIONAL_INDEX(modules)),
    KEY(address, NUMBER),
    COLUMN(variable, OPTIONAL_STRING),
    SUM(count),
    SUM(ns),
    MAX(longest_ns))
#undef ROWS

#define ROWS gauges
SCHEMA(OWNER_PROCESS, 0,
    COLUMN(process, INDEX(processes)),
    COLUMN(name, STRING),
    COLUMN(is_counter, FLAG),
    COLUMN(count, AMOUNT),
    COLUMN(last, SIGNED),
    COLUMN(min, SIGNED),
    COLUMN(max, SIGNED))
#undef ROWS

#define ROWS event_totals
SCHEMA(OWNER_PROCESS, 0,
    KEY(process, INDEX(processes)),
    KEY(metric, METRIC),
    SUM(samples),
    SUM(weight),
    SUM(overhead),
    SUM(enabled_ns),
    SUM(running_ns),
    SUM(missed_ns),
    SUM(unplaced),
    SUM(stackless),
    ANY(misses_kernel))
#undef ROWS

#define ROWS spreads
SCHEMA(OWNER_ALL, 0,
    KEY(metric, METRIC),
    KEY(is_total, FLAG),
    KEY(function, INDEX(functions)),
    SUM(ranks),
    SUM(sum),
    MIN(min),
    MAX(max),
    MERGED(max_rank, MERGE_FOLLOW, SIGNED))
#undef ROWS

#define ROWS subtotals
SCHEMA(OWNER_ALL, 0,
    KEY(thread, INDEX(threads)),
    KEY(metric, METRIC),
    SUM(value),
    SUM(in_mpi))
#undef ROWS

#define ROWS checksums
SCHEMA(OWNER_ALL, 0,
    KEY(module, INDEX(modules)),
    KEY(file, STRING),
    KEY(md5, STRING))
#undef ROWS

#define ROWS topic_warnings
SCHEMA(OWNER_ALL, 0,
    KEY(topic, NUMBER),
    KEY(text, STRING),
    ANY(is_loss))
#undef ROWS

#define ROWS timeline_limits
SCHEMA(OWNER_ALL, TOPIC_TIMELINE,
    MIN(start_unix_ns),
    MAX(least_ns),
    MIN(depth),
    MAX(ring_mb))
#undef ROWS

#define ROWS durations
SCHEMA(OWNER_PROCESS, TOPIC_TIMELINE,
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
    ANY(has_only_slowest))
#undef ROWS

#define ROWS duration_bins
SCHEMA(OWNER_PROCESS, TOPIC_TIMELINE,
    KEY(process, INDEX(processes)),
    KEY(function, INDEX(functions)),
    KEY(bucket, NUMBER),
    SUM(count),
    MAX(greatest_ns),
    MERGED(is_doubtful, MERGE_FOLLOW, FLAG))
#undef ROWS

#define ROWS slow_calls
SCHEMA(OWNER_PROCESS, TOPIC_TIMELINE,
    KEY(process, INDEX(processes)), KEY(function, INDEX(functions)), KEY(duration_ns, AMOUNT),
    KEY(entered_unix_ns, SIGNED),   KEY(thread, INDEX(threads)),     KEY(depth, NUMBER),
    COLUMN(path, INDEX(paths)),     COLUMN(is_doubtful, FLAG),       COLUMN(is_cut, FLAG),
    COLUMN(is_open, FLAG),          COLUMN(began_in_pause, FLAG),    COLUMN(entered_earlier, FLAG),
    COLUMN(is_nested, FLAG),        COLUMN(knows_waits, FLAG),       COLUMN(blocked_ns, AMOUNT),
    COLUMN(preempted_ns, AMOUNT),   COLUMN(has_parts, FLAG),         COLUMN(ignored_ns, AMOUNT),
    COLUMN(arguments, OPTIONAL_STRING),                              COLUMN(result, OPTIONAL_STRING),
    COLUMN(was_left, FLAG),         COLUMN(is_sampled, FLAG),        COLUMN(samples, AMOUNT))
#undef ROWS

#define ROWS slow_call_parts
SCHEMA(OWNER_PROCESS, TOPIC_TIMELINE,
    KEY(process, INDEX(processes)),
    KEY(function, INDEX(functions)),
    KEY(duration_ns, AMOUNT),
    KEY(entered_unix_ns, SIGNED),
    KEY(thread, INDEX(threads)),
    KEY(depth, NUMBER),
    KEY(path, OPTIONAL_INDEX(paths)),
    SUM(calls),
    MERGED(self_ns, MERGE_SUM, SIGNED),
    SUM(blocked_ns),
    SUM(preempted_ns))
#undef ROWS

#define ROWS watches
SCHEMA(OWNER_PROCESS, TOPIC_TIMELINE,
    KEY(process, INDEX(processes)),
    KEY(function, INDEX(functions)),
    SUM(calls_without_room),
    SUM(calls_in_hooks),
    SUM(calls_without_end),
    MERGED(lacks_values, MERGE_OR, NUMBER))
#undef ROWS

#define VALUE_KEY                                                                                  \
    FIELD("process", key.process, MERGE_KEY, INDEX(processes)),                                    \
    FIELD("function", key.function, MERGE_KEY, INDEX(functions)),                                  \
    FIELD("position", key.position, MERGE_KEY, NUMBER),                                            \
    FIELD("parameter", key.parameter, MERGE_KEY, STRING),                                          \
    FIELD("kind", key.kind, MERGE_KEY, WORD(value_kind_names)),                                    \
    FIELD("range", key.range, MERGE_KEY, SIGNED),                                                  \
    FIELD("text", key.text, MERGE_KEY, STRING)

#define ROWS value_rows
SCHEMA(OWNER_PROCESS, TOPIC_TIMELINE,
    VALUE_KEY,
    COLUMN(type, STRING),
    FIELD("least_order", least.order, MERGE_MIN, SIGNED),
    FIELD("least", least.text, MERGE_FOLLOW, STRING),
    FIELD("greatest_order", greatest.order, MERGE_MAX, SIGNED),
    FIELD("greatest", greatest.text, MERGE_FOLLOW, STRING),
    SUM(calls),
    SUM(sum_ns),
    MIN(min_ns),
    MAX(max_ns),
    SUM(overflows))
#undef ROWS

#define ROWS value_bins
SCHEMA(OWNER_PROCESS, TOPIC_TIMELINE,
    VALUE_KEY,
    KEY(bucket, NUMBER),
    SUM(count),
    MAX(ns))
#undef ROWS
#undef VALUE_KEY

#define ROWS holders
SCHEMA(OWNER_PROCESS, TOPIC_HOLDERS,
    COLUMN(process, INDEX(processes)),
    COLUMN(rows_below_parent, NUMBER),
    COLUMN(path, OPTIONAL_INDEX(paths)),
    COLUMN(site, OPTIONAL_INDEX(sites)),
    COLUMN(name, OPTIONAL_STRING),
    COLUMN(module, OPTIONAL_INDEX(modules)),
    COLUMN(blocks, AMOUNT),
    COLUMN(bytes, AMOUNT))
#undef ROWS

#define ROWS coverage_limits
SCHEMA(OWNER_ALL, TOPIC_COVERAGE,
    MERGED(doubts, MERGE_OR, NUMBER),
    ANY(has_optimised_lines),
    ANY(has_optimised_calls))
#undef ROWS

#define ROWS covered_functions
SCHEMA(OWNER_ALL, TOPIC_COVERAGE,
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
    SUM(entries))
#undef ROWS

#define ROWS covered_lines
SCHEMA(OWNER_ALL, TOPIC_COVERAGE,
    FIELD("file", source.file, MERGE_KEY, STRING),
    FIELD("line", source.line, MERGE_KEY, NUMBER),
    SUM(count),
    ANY(is_uncertain))
#undef ROWS
