// A profile: what any number of traces measured, with names in place of addresses.
//
// It knows nothing of traces or binaries, and every report is a function of it. Things refer to one
// another by index. Times are nanoseconds with overhead removed, unless said otherwise. Strings are
// raw bytes, interned in `strings`: equal ones have equal pointers, and whoever prints escapes.
//
// A pack's columns are these fields, so the comments here are part of docs/pack-format.md.
#ifndef CPROF_MODEL_PROFILE_H
#define CPROF_MODEL_PROFILE_H

#include "analyzer/base/array.h"
#include "analyzer/base/intern.h"
#include "analyzer/model/metric.h"
#include "analyzer/model/topics.h"

// In place of an index.
#define NONE MAP_ABSENT

enum ending { ENDING_EXIT, ENDING_EXEC, ENDING_ABRUPT, ENDING_RUNNING, ENDING_UNKNOWN };

// Where a process's time comes from: a clock read at every call, samples below the open calls,
// nowhere, or samples of whole stacks.
//
// With TIMING_LIGHT, calls and time are on different paths. Time is on stacks, whose edges have no
// calls. Calls are on paths under the marker `pairs`, which have no time: marker, caller, callee;
// or marker, callee, whose edge has no caller. No edge leads to the marker or to a caller below it.
// So the calls of a function, an edge and a site are known, but not those of a stack.
enum timing { TIMING_CYCLES, TIMING_SAMPLES, TIMING_NONE, TIMING_LIGHT, TIMING_COUNT };

// With TIMING_LIGHT, markers at the root: above the stacks whose outer frames were not found; for
// CPU time that no sample saw; and for waiting that has no stack.
#define CUT_MARKER "[cut]"
#define UNSEEN_MARKER "[unsampled]"
#define WAITING_MARKER "[waiting]"

struct process {
    const char *trace, *host, *command;
    // For each space in `command`, '0' if it parts two arguments and '1' if it is inside one. NULL
    // if that is unknown, or the arguments were left out.
    const char *command_spaces;
    const char *program; // the command's first word, without its directory
    // A hash of its arguments, which tells commands apart once those are left out. 0 if unknown.
    uint32_t arguments_key;
    const char *clock;
    const char *event; // what its samples count; NULL for CPU time, and without samples
    enum timing timing;
    uint32_t sample_hz; // the rate asked for
    bool is_filtered;   // the runtime's settings left some calls out
    bool is_snapshot;   // its trace is a copy, made while it ran
    bool lacks_hooks;   // only samples or probes tell of it, and no call is counted
    uint32_t others;    // later processes that ran the same program, whose threads it has too
    uint32_t probes;    // of enum probe
    uint32_t topics;    // of enum topic: those whose tables hold all that it has for them
    bool has_timeline;  // its trace had one, if only of watched calls
    bool is_watching;   // it was recorded with --watch
    bool counts_lines;  // it was built with --coverage-lines
    uint64_t run_id, image_id; // these, the next and `job_id` are as in struct trace_header
    uint64_t kernel_start_time;
    uint32_t pid, parent_pid;
    int32_t rank;      // or -1
    uint32_t job_size; // its job's number of ranks, or 0
    uint64_t job_id;
    enum ending ending;
    bool has_exit_status;
    uint32_t exit_status; // if that is known
    uint32_t signal;      // that ended it, or 0 if none did or that is not known
    int64_t start_unix_ns;
    int64_t wall_ns;   // overhead included
    int64_t paused_ns; // of that, as a whole; its threads may also have paused by themselves
    int64_t dropped_calls;
};

enum sampler { SAMPLER_NONE, SAMPLER_PERF, SAMPLER_TIMER };

struct thread {
    uint32_t process;
    uint32_t pool; // the thread that has its rows, which may be itself (see pool.h); or NONE
    // Threads that came and went may have counted into the same records. One of them then holds the
    // tallies, the overhead and the unseen time of all.
    uint32_t holder;     // which may be itself; or NONE
    uint32_t group_size; // in the holder, their number; else 0
    uint32_t tid;
    const char *name;
    int64_t wall_ns, cpu_ns; // overhead included
    int64_t outside_ns;      // in no instrumented function
    int64_t outside_cpu_ns;  // with TIMING_CYCLES, the CPU time there; a holder has its group's
    int64_t overhead_ns;
    bool was_paused;
    int64_t paused_ns;      // if calls were timed; with samples, the CPU time while paused
    int64_t paused_cpu_ns;  // the part of `cpu_ns` that fell in pauses
    int64_t preempted_ns;   // the part of its waiting in which it could have run
    double call_doubt_ns;   // how far off the overhead removed around one call may be
    int64_t filtered_calls; // that the analyzer's filters took out

    enum sampler sampler;
    bool misses_kernel;        // its time in the kernel was not sampled
    int64_t samples;           // those in the hooks included
    int64_t sampled_weight;    // of them all, whatever filters leave
    int64_t unseen_ns;         // CPU time that no sample saw
    int64_t rooted_ns, cut_ns; // in sampled stacks that reach their root, and in others
    int64_t outside_events, overhead_events; // in no instrumented function, and in the hooks
};

// A binary, however many times it was loaded.
struct module {
    const char *name, *path;
    const char *build_id;  // in hexadecimal, or NULL
    int64_t built_unix_ns; // its file's time of modification when it ran, or 0
    // Whether coverage has read its code, and whether it once could not. Joined packs may say both,
    // and part of the run then counts as lost.
    bool is_covered, was_unreadable;
};

// Of a source file, as it was compiled into a module. It has several if its versions differed.
struct checksum {
    uint32_t module;
    const char *file;
    const char *md5; // in hexadecimal
};

// Where a process had a module, in run-time addresses.
struct mapping {
    uint32_t process, module;
    uint64_t start, end, load_bias;
};

// The last two are named by the program, and have no module.
enum function_kind { FUNCTION_NATIVE, FUNCTION_REGION, FUNCTION_GENERATED };

// Read them through analyzer/model/labels.h.
struct function_labels {
    const char *usual, *brief, *full;
};

struct function {
    uint64_t address; // in its module; 0 if it has no one place, as for a marker or an import
    const char *name, *symbol, *signature;
    struct source source;
    uint32_t module; // or NONE
    enum function_kind kind;
    bool is_marker; // no code, but a place for time: "[dropped]"
    // Its calls are unknown, and any that it has are a lower bound. It has no hooks, and samples, a
    // probe or a caller with hooks found it; or see `lacks_some_calls`.
    bool is_uncounted;
    bool is_throttled;     // the runtime stopped recording it: its figures are lower bounds
    bool is_watched;       // by --watch, and was called
    bool makes_tail_calls; // and a call's duration ends at such a jump, though its total goes on
    bool jumps_out; // to code with no hooks, whose time is its caller's: all its times are too low
    bool waits_in_mpi;   // its self time may hold waiting for other ranks
    bool is_inlined;     // it stands for a function's inlined copies: see transform/inlines.h
    bool lacks_own_time; // as calls were clocked, and that time is in the function that holds it

    // A wrapper has the name and source of the user's code that it runs. Its own are here.
    const char *linked_name, *linked_file; // NULL for other functions
    struct function_labels labels;
};

// What stands for the source of a function that the program named.
static inline const char *function_kind_label(enum function_kind kind)
{
    return kind == FUNCTION_REGION ? "region" : "generated code";
}

// A function of which only inlined copies are known to be at a site. It is on no path.
struct inlined_function {
    const char *name, *symbol, *signature;
    struct source source;
    uint32_t module; // or NONE
};

// A call that the compiler inlined. It comes after the one that holds it.
struct inlining {
    uint32_t outer;     // the inlining whose function makes the call; NONE for the path's function
    uint32_t function;  // an inlined function
    struct source call; // where it is written
};

// A place in the code: where a call is written, or where a sample fell. Its chain of inlined calls
// leads out to the function of a path. Sites with different chains may have the same `source`.
struct site {
    // The line that reports show: the chain's innermost that is outside the system's headers, or
    // else its outermost.
    struct source source;
    uint32_t module;         // or NONE
    uint64_t address;        // in the module; the least, if the chain has several
    uint32_t inlining;       // the innermost, or NONE
    struct source innermost; // with an inlining: the line in that one's function
};

// A node of the tree of call paths, which all threads share. It comes after its parent.
struct path {
    uint32_t parent; // NONE at a root
    uint32_t function;
    uint32_t site; // or NONE
};

// One thread's use of one path: a row of `values`.
struct tally {
    uint32_t thread, path;
};

// The part of a tally's value that samples or a probe found on one source line.
struct hit {
    uint32_t thread, path;
    uint32_t site;     // which may be in inlined code
    uint32_t own_site; // the line of the path's function that is, or leads to, that one
    int64_t weight;
    uint32_t metric;
};

enum wait_kind { WAIT_MUTEX, WAIT_READ_LOCK, WAIT_WRITE_LOCK, WAIT_CONDITION };

// The part of a tally's waits that were for one object, at one site.
struct wait {
    uint32_t thread, path;
    uint32_t site; // or NONE
    enum wait_kind kind;
    const char *variable; // that is or holds the object: "table_lock", "pool+0x40"; or NULL
    uint32_t module;      // or NONE, and then `address` means something only in its process
    uint64_t address;
    int64_t count, ns, longest_ns;
};

// What one of a process's marks or counters came to. A mark has only a count.
struct gauge {
    uint32_t process;
    bool is_counter;
    const char *name;
    int64_t count, last, min, max;
};

// How one of a process's events was counted, whatever filters on functions leave. `weight` is the
// number of events that the samples stand for.
struct event_totals {
    uint32_t process, metric;
    int64_t samples, weight;        // but for those that the runtime found to be in its hooks
    int64_t overhead;               // the weight of all in the hooks
    int64_t enabled_ns, running_ns; // of a hardware event: its values are scaled by their ratio
    int64_t missed_ns;              // for which it was neither counted nor made up for
    int64_t unplaced, stackless;    // of `weight`: on an earlier sample's stack; in UNSEEN_MARKER
    bool misses_kernel;
};

// Calls that one thread made from one path, at one site. Usually `callee` is a child of `caller`;
// for a folded call it is whichever path of the function called has the call's self time.
// Without TIMING_CYCLES no duration is known; a path that only samples found has an edge of 0
// calls.
struct edge {
    uint32_t thread;
    uint32_t caller; // a path, or NONE at the thread's root
    uint32_t callee; // a path
    uint32_t site;   // or NONE
    int64_t calls;
    int64_t sum_ns; // of the calls' durations: nested ones count again, and noise can be negative
    int64_t min_ns, max_ns; // `min_ns > max_ns` if no duration is known
    bool has_time_off_path; // some of the calls' time may be on paths that lack the function called
    bool hides_open_calls;  // `sum_ns` may lack calls that never ended
};

// A function's value over the ranks in which it is not 0.
struct rank_spread {
    uint32_t function;
    uint32_t metric;
    bool is_total;    // with its callees, as far as they are on its paths
    int32_t max_rank; // the lowest that has `max`
    int64_t ranks, min, max, sum;
};

// All that one of a rank's threads has of a metric, if not 0.
struct subtotal {
    uint32_t thread;
    uint32_t metric;
    int64_t value;
    int64_t in_mpi; // of that, in functions that wait in MPI
};

// The enumerations' words in packs and in JSON. Each ends with NULL.
extern const char *const ending_names[], *const timing_names[], *const sampler_names[],
                                                                    *const function_kind_names[],
                                                                        *const wait_kind_names[],
                                                                            *const unit_names[];
extern const char *const value_kind_names[];

// Its tables come first. Each has its columns in schema.inc.
struct profile {
    ARRAY(const char *) warnings;    // whole sentences
    ARRAY(struct metric) metrics;    // profile_has_metric says which were measured
    ARRAY(struct process) processes; // in order of starting
    ARRAY(struct thread) threads;
    ARRAY(struct module) modules;
    ARRAY(struct mapping) mappings;
    ARRAY(struct function) functions;
    ARRAY(struct inlined_function) inlined_functions;
    ARRAY(struct inlining) inlinings;
    ARRAY(struct site) sites;
    ARRAY(struct path) paths;
    ARRAY(struct tally) tallies; // by thread; within one, a path's comes after its parent's
    ARRAY(struct edge) edges;    // by thread
    ARRAY(struct hit) hits;      // by thread
    ARRAY(struct wait) waits;    // by thread
    ARRAY(struct gauge) gauges;  // by process
    ARRAY(struct event_totals) event_totals; // by process
    ARRAY(struct rank_spread) spreads;       // over the pooled ranks
    ARRAY(struct subtotal) subtotals;        // of the pooled threads
    ARRAY(struct checksum) checksums;

    ARRAY(struct topic_warning) topic_warnings;
    ARRAY(struct timeline_limits) timeline_limits;
    ARRAY(struct durations) durations;
    ARRAY(struct duration_bin) duration_bins;
    ARRAY(struct slow_call) slow_calls;
    ARRAY(struct slow_call_part) slow_call_parts;
    ARRAY(struct watched_function) watches;
    ARRAY(struct value_row) value_rows;
    ARRAY(struct value_bin) value_bins;
    ARRAY(struct holder) holders;
    ARRAY(struct coverage_limits) coverage_limits;
    ARRAY(struct covered_function) covered_functions;
    ARRAY(struct covered_line) covered_lines;

    // By metric, then by tally. One is empty, or cut short, where the rest are 0.
    ARRAY(int64_t) values[MOST_METRICS];

    uint32_t shortened; // the marker above the paths whose callers were not kept, or NONE
    uint32_t pairs;     // the marker above the paths that count pairs, or NONE
    // A filter by stack left out the pairs of which it may keep only some calls. Their callees are
    // `is_uncounted`, and any sum of calls is a lower bound.
    bool lacks_some_calls;
    bool complete;        // nothing was dropped or damaged
    const char *span;     // of the run, if not all: "snapshot 1 to snapshot 2"; or NULL
    bool lacks_extremes;  // no least or greatest value, and no peak, is known for a span
    bool lacks_subtotals; // and spreads, since a filter changed the pools
    bool is_from_pack;    // in part, at least

    struct string_pool strings;
    struct map path_index, warning_index;
};

// Any of the tables: every ARRAY is laid out as this is.
struct __attribute__((may_alias)) rows {
    char *items;
    size_t count, capacity;
};

// A table's number: TABLE(edges).
#define TABLE(array) ((int)(offsetof(struct profile, array) / sizeof(struct rows)))

enum { TABLE_COUNT = TABLE(values) };

static inline struct rows *profile_rows(const struct profile *profile, int table)
{
    return (struct rows *)profile + table;
}

void profile_init(struct profile *profile);
void profile_free(struct profile *profile);

// Finds it, or adds it.
uint32_t profile_path(struct profile *profile, struct path path);

// For a change of the values, after which the figures of pooled ranks would be wrong.
void profile_drop_subtotals(struct profile *profile);

// Its index, or NONE.
uint32_t profile_metric(const struct profile *profile, const char *name);

// Finds it by its name, or adds it. NONE if the table is full, or the name is not allowed or means
// something else there.
uint32_t profile_add_metric(struct profile *profile, struct metric metric);

static inline const struct metric *metric_at(const struct profile *profile, uint32_t metric)
{
    return &profile->metrics.items[metric];
}

static inline struct readable readable_value(const struct profile *profile, uint32_t metric,
                                             int64_t value)
{
    return readable_in(metric_at(profile, metric)->unit, value);
}

static inline int64_t profile_value(const struct profile *profile, uint32_t metric, size_t tally)
{
    return tally < profile->values[metric].count ? profile->values[metric].items[tally] : 0;
}

void profile_add_value(struct profile *profile, uint32_t metric, size_t tally, int64_t value);

struct signal_name {
    char text[24];
};

// "SIGSEGV", or "signal 40".
struct signal_name signal_name(uint32_t signal);

// The holder of its group, or else the thread itself.
static inline uint32_t thread_holder(const struct profile *profile, uint32_t thread)
{
    uint32_t holder = profile->threads.items[thread].holder;

    return holder == NONE ? thread : holder;
}

// The thread that has this one's tallies. Pools go by name, so a group's are in its holder's pool,
// which may not be this thread's.
static inline uint32_t thread_with_tallies(const struct profile *profile, uint32_t thread)
{
    uint32_t holder = thread_holder(profile, thread), pool = profile->threads.items[holder].pool;

    return pool == NONE ? holder : pool;
}

// Whether the path is the marker `pairs` or under it, and so is no stack.
static inline bool path_is_of_pairs(const struct profile *profile, uint32_t path)
{
    const struct path *paths = profile->paths.items;

    if (profile->pairs == NONE || path == NONE)
        return false;
    for (int level = 0; level < 2 && paths[path].parent != NONE; level++)
        path = paths[path].parent;
    return paths[path].function == profile->pairs;
}

static inline bool timing_is_sampled(enum timing timing)
{
    return timing == TIMING_SAMPLES || timing == TIMING_LIGHT;
}

// The share, from 0 to 1, of the time in light mode's stacks that is in those which reach their
// root, whatever filters on functions leave. Below 0 if there is no such time.
double profile_rooted_share(const struct profile *profile);

// Whether it was clocked, or sampled by CPU time.
bool process_has_time(const struct process *process);

// Whether any process measured it; for cpu and wait, whether all that have time did.
bool profile_has_metric(const struct profile *profile, uint32_t metric);

bool profile_has_named_metric(const struct profile *profile, const char *name);

// For array_each.
struct metric_list {
    uint32_t items[MOST_METRICS];
    size_t count;
};

// All that it has; those that differ, which leaves out an event that `events` repeats; and those
// that are a probe's or an event's.
struct metric_list profile_measured_metrics(const struct profile *profile);
struct metric_list profile_distinct_metrics(const struct profile *profile);
struct metric_list profile_probed_metrics(const struct profile *profile);

// METRIC_EVENTS if that holds all there is of this event, as it does alone in an older trace; else
// the metric itself.
uint32_t profile_usual_metric(const struct profile *profile, uint32_t metric);

// The other way: for METRIC_EVENTS, the metric that it repeats, if there is one.
uint32_t profile_named_metric(const struct profile *profile, uint32_t metric);

// What reports show unless asked: cpu, else time, else events, else calls.
uint32_t profile_default_metric(const struct profile *profile);

// For people: "time", "calls", or the event's name, as in "page-faults".
const char *profile_metric_label(const struct profile *profile, uint32_t metric);

bool function_is_marker(const struct function *function, const char *name);

// Whether no symbol was found for it, so that it is known by its address: "app+0x1139".
bool function_is_nameless(const struct function *function);

// Whether the tables of these topics are whole for every process.
bool profile_has_topics(const struct profile *profile, uint32_t topics);

bool profile_has_ranks(const struct profile *profile);
bool profile_is_pooled(const struct profile *profile);

// Whether the runtime's settings left calls out of any process.
bool profile_is_filtered(const struct profile *profile);

// Whether no process has hooks.
bool profile_lacks_hooks(const struct profile *profile);

// The first process that has hooks, or else the first. Beside processes that have hooks, those that
// were only sampled do not decide what kind of profile it is.
const struct process *profile_leading_process(const struct profile *profile);

// Whether any process has this timing, of those that decide.
bool profile_has_timing(const struct profile *profile, enum timing timing);

// Whether any process was recorded with --watch.
bool profile_is_watching(const struct profile *profile);

// Whether any process was recorded in light mode, so that no stack's calls are known.
static inline bool profile_is_light(const struct profile *profile)
{
    return profile_has_timing(profile, TIMING_LIGHT);
}

// A sentence to follow advice that does not work in light mode; "" for another profile.
static inline const char *light_mode_caveat(const struct profile *profile)
{
    return profile_is_light(profile) && !profile_lacks_hooks(profile)
               ? " Light mode cannot record that, so leave out --light."
               : "";
}

#define NEEDS_HOOKS "needs hooks, and the program has none. Build it with cprof-cc."

// The metric that its samples, or its clocked times, are in.
uint32_t process_sampled_metric(const struct process *process);

// The same warning is kept once.
void profile_warn(struct profile *profile, const char *format, ...) PRINTF_LIKE(2, 3);

#define warn_of_loss(profile, ...) ((profile)->complete = false, profile_warn(profile, __VA_ARGS__))

// `text` is allocated, and is freed here.
void profile_warn_of_topic(struct profile *profile, enum topic topic, bool is_loss, char *text);

#endif
