// A profile: what any number of traces measured, with names in place of addresses.
//
// It knows nothing of traces or binaries, and every report is a function of it. Things refer to one
// another by index. Times are nanoseconds with overhead removed, unless said otherwise. Strings are
// raw bytes, interned in `strings`: equal ones have equal pointers, and whoever prints escapes.
#ifndef CPROF_MODEL_PROFILE_H
#define CPROF_MODEL_PROFILE_H

#include "analyzer/base/amount.h"
#include "analyzer/base/array.h"
#include "analyzer/base/intern.h"
#include "analyzer/base/units.h"

#include <stdbool.h>

// In place of an index.
#define NONE MAP_ABSENT

enum ending { ENDING_EXIT, ENDING_EXEC, ENDING_ABRUPT, ENDING_RUNNING };

// Where a process's time comes from: a clock read at every call, samples, or nowhere.
enum timing { TIMING_CYCLES, TIMING_SAMPLES, TIMING_NONE };

struct process {
    const char *trace, *host, *command;
    const char *program; // the command's first word, without its directory
    const char *clock;
    const char *event; // what its samples count; NULL for CPU time, and without samples
    enum timing timing;
    uint32_t sample_hz; // the rate asked for
    bool is_filtered;   // the runtime's settings left some calls out
    uint64_t run_id, image_id;
    uint64_t kernel_start_time;
    uint32_t pid, parent_pid;
    int32_t rank; // or -1
    enum ending ending;
    int64_t start_unix_ns;
    int64_t wall_ns; // overhead included
    int64_t dropped_calls;
};

enum sampler { SAMPLER_NONE, SAMPLER_PERF, SAMPLER_TIMER };

struct thread {
    uint32_t process;
    uint32_t tid;
    const char *name;
    int64_t wall_ns, cpu_ns; // overhead included
    int64_t outside_ns;      // in no instrumented function
    int64_t overhead_ns;
    double call_doubt_ns;   // how far off the overhead removed around one call may be
    int64_t filtered_calls; // that the analyzer's filters took out

    enum sampler sampler;
    bool misses_kernel;     // its time in the kernel was not sampled
    int64_t samples;        // those in the hooks included
    int64_t sampled_weight; // of them all, whatever filters leave
    int64_t unseen_ns;      // CPU time that no sample saw
    int64_t outside_events, overhead_events;
};

// A binary, however many times it was loaded.
struct module {
    const char *name, *path;
    const char *build_id; // in hexadecimal, or NULL
};

struct mapping {
    uint32_t process, module;
    uint64_t start, end, load_bias;
};

struct source {
    const char *file; // or NULL
    uint32_t line;    // or 0
};

struct function {
    uint64_t address; // in its module; 0 if it has no one place, as for a marker or an import
    const char *name, *symbol, *signature;
    struct source source;
    uint32_t module;   // or NONE
    bool is_marker;    // no code, but a place for time: "[dropped]"
    bool is_uncounted; // has no hooks: only samples found it, so its calls are unknown
    bool is_throttled; // the runtime stopped recording it: its figures are lower bounds
};

// A place in the code: where a call is written, or where a sample fell.
struct site {
    struct source source;
    uint32_t module;  // or NONE
    uint64_t address; // in the module; one of the line's, if it has several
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

// A new kind of value needs a name here and a row in `metrics`. Values are never negative, and
// leave out callees.
enum metric { METRIC_TIME, METRIC_CALLS, METRIC_EVENTS, METRIC_COUNT };

struct metric_kind {
    const char *name; // for --metric; never changes
    const char *unit; // "nanoseconds" or "count"
    const char *summary;
    struct readable (*readable)(int64_t value);
};

extern const struct metric_kind metrics[METRIC_COUNT];

struct amounts {
    int64_t values[METRIC_COUNT];
};

static inline void add_each_metric(int64_t *totals, const int64_t *addends)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        amount_add(&totals[metric], addends[metric]);
}

// The part of a tally's value that samples found on one source line.
struct hit {
    uint32_t thread, path;
    uint32_t site;     // the innermost line, which may be in inlined code
    uint32_t own_site; // the line of the path's function that is, or leads to, that one
    int64_t weight;    // in the thread's sampled metric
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
    bool leaks;             // some of the calls' time may be on paths that lack the function called
    bool hides_open_calls;  // `sum_ns` may lack calls that never ended
};

struct profile {
    ARRAY(struct process) processes; // in order of starting
    ARRAY(struct thread) threads;
    ARRAY(struct module) modules;
    ARRAY(struct mapping) mappings; // in order of process
    ARRAY(struct function) functions;
    ARRAY(struct site) sites;
    ARRAY(struct path) paths;
    ARRAY(struct tally) tallies; // by thread; within one, a path's comes after its parent's
    ARRAY(int64_t) values[METRIC_COUNT];
    ARRAY(struct edge) edges; // by thread
    ARRAY(struct hit) hits;   // by thread

    uint32_t shortened;           // the marker above the paths whose callers were not kept, or NONE
    bool complete;                // nothing was dropped or damaged
    ARRAY(const char *) warnings; // whole sentences

    struct string_pool strings;
    struct map path_index, warning_index;
};

void profile_init(struct profile *profile);
void profile_free(struct profile *profile);

// Finds or adds.
uint32_t profile_path(struct profile *profile, struct path path);

// Adds a row of zeros.
uint32_t profile_add_tally(struct profile *profile, struct tally tally);

// Whether any process measured it.
bool profile_has_metric(const struct profile *profile, enum metric metric);

// What reports show unless asked: time, else events, else calls.
enum metric profile_default_metric(const struct profile *profile);

// For people: "time", "calls", or the event's name, as in "page-faults".
const char *profile_metric_label(const struct profile *profile, enum metric metric);

// Whether any process has this timing.
bool profile_has_timing(const struct profile *profile, enum timing timing);

// The metric that the thread's hits are in.
enum metric profile_sampled_metric(const struct profile *profile, uint32_t thread);

// The same warning is kept once.
void profile_warn(struct profile *profile, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
