// The layout of a trace file: all that the runtime and the analyzer share.
//
// docs/trace-format.md gives each field's meaning. Released layouts never change: new data goes in
// a new segment type, or in bytes that are reserved, and therefore zero, today.
#ifndef CPROF_TRACE_FORMAT_H
#define CPROF_TRACE_FORMAT_H

#include <stddef.h>
#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "traces are little-endian, and are read and written in place"
#endif

#define TRACE_MAGIC "\211cprof\r\n"

enum {
    TRACE_VERSION = 1,
    TRACE_ALIGNMENT = 64, // of every segment, so that threads share no cache line
};

enum trace_clock { TRACE_CLOCK_MONOTONIC = 1, TRACE_CLOCK_TSC = 2, TRACE_CLOCK_CNTVCT = 3 };

enum trace_timing {
    TRACE_TIMING_CYCLES = 1,
    TRACE_TIMING_SAMPLES = 2,
    TRACE_TIMING_NONE = 3,
    TRACE_TIMING_LIGHT = 4,
};

enum trace_process_flag {
    TRACE_PROCESS_FIRST = 1 << 0,        // the first of its run
    TRACE_PROCESS_FORKED = 1 << 1,       // a copy of its parent, not a newly executed program
    TRACE_PROCESS_NAMED_BY_PID = 1 << 2, // the run's file names do not hold the run's id
    TRACE_PROCESS_BUFFERED = 1 << 3,     // written in batches, not updated in place
    TRACE_PROCESS_EXITED = 1 << 4,       // reached a normal exit
    TRACE_PROCESS_FILTERED = 1 << 5,     // settings leave some calls out
    TRACE_PROCESS_SNAPSHOT = 1 << 6,     // a copy, made while the process ran
    TRACE_PROCESS_THROTTLED = 1 << 7,    // it, or a process it is a copy of, throttled a function
    TRACE_PROCESS_NESTS_TAIL_CALLS = 1 << 8, // a call stays open while the one it jumped to runs
    TRACE_PROCESS_SAMPLED_OUTSIDE = 1 << 9,  // `cprof run` appends its samples to this file
    TRACE_PROCESS_WITHOUT_HOOKS = 1 << 10,   // a light trace of a process that ran no hook
    TRACE_PROCESS_WITHOUT_RUNTIME =
        1 << 11, // the `cprof` command made it, and may not know the ending
};

// What is measured beside calls.
enum trace_probe {
    TRACE_PROBE_TIMELINE = 1 << 0,
    TRACE_PROBE_HEAP = 1 << 1,
    TRACE_PROBE_LEAKS = 1 << 2, // the scan for lost blocks has run
    TRACE_PROBE_LOCKS = 1 << 3,
    TRACE_PROBE_THROWS = 1 << 4,
    TRACE_PROBE_CPU = 1 << 5,         // CPU time is told from waiting
    TRACE_PROBE_NOTED_WAITS = 1 << 6, // the timeline has a note for each wait
    TRACE_PROBE_WATCH = 1 << 7,       // see trace_watch.h
};

// Why calls were dropped.
enum trace_loss {
    TRACE_LOSS_FILE = 1 << 0,
    TRACE_LOSS_MEMORY = 1 << 1,
    TRACE_LOSS_DEPTH = 1 << 2,
    TRACE_LOSS_FIBERS = 1 << 3,
    TRACE_LOSS_SAMPLES = 1 << 4, // of an event; no call is lost
    TRACE_LOSS_ROWS = 1 << 5,    // something that a probe measured found no row
    TRACE_LOSS_NAMES = 1 << 6,
    TRACE_LOSS_TIMELINE = 1 << 7, // a thread's timeline stops early
    TRACE_LOSS_CLONE = 1 << 8,    // a task that shares another's thread-local storage made calls
    TRACE_LOSS_CONFINED = 1 << 9, // the program took away what recording needs
    TRACE_LOSS_STORAGE = 1 << 10, // it made calls while it had overwritten its thread-local storage
    TRACE_LOSS_CPU_CLOCK = 1 << 11,   // a thread could not tell its waiting from its CPU time
    TRACE_LOSS_OVERWRITTEN = 1 << 15, // this file was copied over another program's live trace
};

struct trace_header {
    char magic[8];
    uint32_t version;
    uint32_t header_size;
    uint64_t run_id;
    uint64_t image_id;
    uint64_t length;
    uint32_t pid;
    uint32_t parent_pid;
    uint64_t kernel_start_time;
    int32_t rank;
    uint32_t flags;
    uint16_t machine;
    uint8_t clock;
    uint8_t timing;
    uint32_t record_budget;
    uint64_t start_unix_ns;
    uint64_t start_ticks;
    uint64_t last_ticks;
    uint64_t femtoseconds_per_tick;
    uint64_t dropped_calls;
    uint32_t lost_children; // only in a trace with no outcome segment
    uint32_t losses;
    uint32_t loss_errno;
    uint32_t depth_limit;
    char event[24];
    uint32_t sample_hz;
    uint32_t probes;
    uint64_t heap_peaks;
    uint64_t timeline_min_ns; // this and the next two: 0 if not set
    uint32_t timeline_depth;
    uint32_t timeline_ring_mb;
    uint64_t job_id;        // the same for all ranks of a job; 0 if the launcher gives none
    uint32_t job_size;      // its number of ranks; 0 if unknown
    uint32_t replaced_runs; // that had this file's name before it
    uint64_t counted_by;    // see trace_outcome.h; 0 if no trace counts this one
    uint64_t array_id;      // the number of its job array, or 0
    uint32_t array_task;    // its index there, plus 1; or 0
    uint32_t reserved_half;
    uint64_t sampled_until; // the sampler outside has written all up to this moment; or 0
    uint64_t reserved[2];
    uint64_t seal;
};

enum trace_segment_type {
    TRACE_SEGMENT_PADDING = 1,
    TRACE_SEGMENT_COMMAND = 2,
    TRACE_SEGMENT_MODULE = 3,
    TRACE_SEGMENT_THREAD = 4,
    TRACE_SEGMENT_RECORDS = 5,
    TRACE_SEGMENT_CONTROL = 6,
    TRACE_SEGMENT_NAME = 7,
    TRACE_SEGMENT_GAUGE = 8,
    TRACE_SEGMENT_ROWS = 9,
    TRACE_SEGMENT_TIMELINE = 10,
    TRACE_SEGMENT_SNAPSHOT = 11,
    TRACE_SEGMENT_HOLDINGS = 12,
    TRACE_SEGMENT_COVERAGE = 13,
    TRACE_SEGMENT_OUTCOME = 14,
    TRACE_SEGMENT_UNSEEN = 16,
    TRACE_SEGMENT_STUBS = 17,
    TRACE_SEGMENT_HANDOVER = 18,
    TRACE_SEGMENT_INVITATION = 19, // this and the next: see trace_sampling.h
    TRACE_SEGMENT_PAUSE_LOG = 20,
    TRACE_SEGMENT_EVENTS = 22,          // see trace_events.h
    TRACE_SEGMENT_SAMPLED_PROCESS = 21, // see trace_sampled_process.h
    TRACE_SEGMENT_RESTART = 25,         // the threads before it are void
    TRACE_SEGMENT_WATCH_LIST = 26,      // this and the next four: see trace_watch.h
    TRACE_SEGMENT_WATCH = 27,
    TRACE_SEGMENT_TALLY = 28,
    TRACE_SEGMENT_VALUE_ROW = 29,
    TRACE_SEGMENT_CALL_SAMPLES = 30,
};

struct trace_segment {
    uint32_t type;
    uint32_t size;
    uint32_t thread;
    uint32_t check;
};

// The first segment. The program and `cprof ctl` both write it: see trace_control.h.
struct trace_control {
    struct trace_segment segment;
    uint64_t changes;
    uint64_t pause;
    uint64_t order;     // the latest from `cprof ctl`: twice its number, plus 1 for "pause"
    uint64_t snapshots; // how many numbers its run's snapshots have taken, in the run's first file
    uint64_t next_snapshot_ns; // there too: when the next at an interval is due, by CLOCK_MONOTONIC
    uint64_t claimed;          // with TRACE_PROCESS_SAMPLED_OUTSIDE, where the next segment goes
};

// Followed by the host's name, then the arguments, each ended by a NUL.
struct trace_command {
    struct trace_segment segment;
    uint64_t seal;
    uint32_t host_size;
    uint32_t arguments_size;
};

enum { TRACE_MODULE_EXECUTABLE = 1 << 0 };

// Followed by the build id, then the path.
struct trace_module {
    struct trace_segment segment;
    uint64_t seal;
    uint32_t id;
    uint32_t flags;
    uint64_t load_bias;
    uint64_t start;
    uint64_t end;
    uint64_t file_size;
    uint64_t file_modified_ns;
    uint64_t logged_ticks;
    uint32_t build_id_size;
    uint32_t path_size;
};

enum trace_name_kind {
    TRACE_NAME_REGION = 1,
    TRACE_NAME_CODE = 2,
    TRACE_NAME_MARK = 3,
    TRACE_NAME_COUNTER = 4,
    TRACE_NAME_THREAD = 5,
    TRACE_NAME_KERNEL = 6, // one of the kernel's functions, which the sampler names
};

// A name that the program gave. Followed by its text, with no NUL.
struct trace_name {
    struct trace_segment segment;
    uint64_t seal;
    uint32_t id;
    uint16_t kind;
    uint16_t text_size;
};

// Run-time addresses of code that the runtime generated. A sample there is overhead.
struct trace_stubs {
    struct trace_segment segment;
    uint64_t start, end;
};

// From this moment the segment's thread samples all its time itself, and `cprof run` none of it.
struct trace_handover {
    struct trace_segment segment;
    uint64_t ticks;
    uint32_t tid;
    uint32_t reserved;
};

// What a mark or a counter has come to. A mark has only a count.
struct trace_gauge {
    struct trace_segment segment;
    uint32_t name;
    uint32_t reserved;
    uint64_t count;
    int64_t last, min, max;
};

// Times are ticks with the overhead removed, so noise can make a small one negative.
struct trace_counters {
    uint64_t calls;
    int64_t self;
    int64_t sum;
    int64_t min;
    int64_t max;
};

// Record ids start at 1 in each thread. These two stand for counters in the thread's segment.
#define TRACE_ID_OUTSIDE 0u
#define TRACE_ID_DROPPED UINT32_MAX

// The number of a segment that is no thread's: its `cpu_ns` is what the process used beyond theirs.
#define TRACE_THREAD_OF_THE_REST ((uint32_t)INT32_MAX)

enum trace_thread_flag {
    TRACE_THREAD_ENDED = 1 << 0,
    TRACE_THREAD_PERF_SAMPLED = 1 << 1,
    TRACE_THREAD_TIMER_SAMPLED = 1 << 2,
    TRACE_THREAD_KERNEL_UNSAMPLED = 1 << 3,
    TRACE_THREAD_PAUSED = 1 << 4,     // by itself, whatever the process is
    TRACE_THREAD_IN_PAUSE = 1 << 5,   // at its last hook, whether by itself or with its process
    TRACE_THREAD_TAKEN_OVER = 1 << 6, // a later thread has its records: its seal leaves them out
    TRACE_THREAD_OF_SAMPLER = 1 << 7, // `cprof run` wrote this segment, not the thread
};

struct trace_thread {
    struct trace_segment segment;
    uint64_t seal;
    uint64_t last_ticks;
    uint32_t current;
    uint32_t flags;
    uint32_t tid;
    uint32_t record_count;
    char name[16];
    uint64_t start_ticks;
    uint64_t cpu_ns;
    uint64_t cpu_read_ticks;
    union {
        struct {
            uint32_t inner_cost; // this and the next two: 1/256 ticks for each call
            uint32_t outer_cost;
        };
        uint64_t paused_ticks; // in a light trace, where `paused` is a weight
    };
    uint32_t cost_spread;
    union {
        uint32_t calibrations;
        uint32_t process; // with TRACE_THREAD_OF_SAMPLER: its sampled process; 0 is the trace's own
    };
    struct trace_counters outside; // no call ends there, so `sum` holds the dropped calls' waiting
    struct trace_counters dropped;
    uint64_t samples;
    uint64_t sampled_overhead;
    uint64_t paused;         // ticks that were not recorded; with samples, their weight
    uint64_t process_paused; // how long the process had been paused in all, at `last_ticks`
    uint32_t given_name;     // the id of a name that replaces `name`, or 0
    uint32_t took_over;      // the number of the ended thread whose records it counts on in, or 0
    uint64_t cpu_at_start;   // the thread's CPU clock at `start_ticks`
    int64_t off_cpu;         // ticks up to `last_ticks` in which it did not run, as far as is known
    uint64_t preempted;      // the part of those, outside pauses, in which it could have run
    uint64_t paused_cpu_ns;  // the part of `cpu_ns` that fell in pauses
};

enum trace_record_flag {
    TRACE_RECORD_INLINED = 1 << 0,   // shares its machine frame with its parent
    TRACE_RECORD_SIGNAL = 1 << 1,    // entered by a signal that interrupted its parent
    TRACE_RECORD_SHORTENED = 1 << 2, // its context omits some functions that were on the stack
    TRACE_RECORD_STAND_IN = 1 << 3,  // stands for its function wherever the budget ran out
    TRACE_RECORD_SAMPLE = 1 << 4,    // no call, but a place where a sample or a probe fell
    TRACE_RECORD_THROTTLED = 1 << 5, // its function's later calls were not recorded
    TRACE_RECORD_TAIL = 1 << 6,      // its parent jumped to it
    TRACE_RECORD_NAMED = 1 << 7,     // `callee` is the id of a region's or generated code's name
    TRACE_RECORD_JUMPS_OUT = 1 << 8, // a call ended by jumping to code that has no hooks
    TRACE_RECORD_PAUSED = 1 << 9,    // it times calls that were entered in a pause, and counts none
    TRACE_RECORD_LIBRARY = 1 << 10,  // `callee` has no hooks: the call was counted at its site
    TRACE_RECORD_CUT = 1 << 11,      // a sample's outermost frame, whose callers were not found
    TRACE_RECORD_GRAFT = 1 << 15, // a sample that stands for the path of the call with id `callee`
};

struct trace_record {
    struct trace_counters counters;
    uint64_t callee;
    uint64_t call_site;
    uint64_t hook_site;
    uint32_t parent;
    uint32_t context;
    uint16_t callee_module;
    uint16_t call_site_module;
    uint16_t hook_site_module;
    uint16_t flags;
};

// Followed by `count` records.
struct trace_records {
    struct trace_segment segment;
    uint32_t first_id;
    uint32_t count;
    // Where in the segment each record has a uint64_t: the part of its `self` that was waiting. Or
    // 0.
    uint32_t waiting_offset;
    uint32_t reserved;
};

enum trace_row_kind {
    TRACE_ROW_HEAP = 1,
    TRACE_ROW_MUTEX = 2, // in these four, `subject` is the object's address
    TRACE_ROW_READ_LOCK = 3,
    TRACE_ROW_WRITE_LOCK = 4,
    TRACE_ROW_CONDITION = 5,
    TRACE_ROW_THROW = 6,
    TRACE_ROW_EVENT = 7,        // in these two, `subject` is an enum trace_event
    TRACE_ROW_EVENT_TOTALS = 8, // of a thread; its record is TRACE_ID_OUTSIDE
};

struct trace_heap_values {
    uint64_t count, bytes;
    uint64_t live_bytes;
    // `live_bytes` at the process's latest peak, if `peak_number` is the header's `heap_peaks`.
    // If it is less, the row has not changed since that peak.
    uint64_t peak_bytes, peak_number;
    uint64_t lost_bytes;
};

// A throw has only a count.
struct trace_wait_values {
    uint64_t count;
    uint64_t ns, longest_ns;
};

struct trace_event_values {
    uint64_t count, samples;
};

enum { TRACE_EVENT_KERNEL_UNCOUNTED = 1 << 0 };

struct trace_event_totals {
    uint64_t overhead;               // the events in the profiler's own code
    uint64_t enabled_ns, running_ns; // of a hardware event: counts have been scaled by their ratio
    uint64_t missed_ns;              // for which it was neither counted nor made up for
    uint64_t flags;
    uint64_t unplaced; // the events that had no stack, and were added to the sample before them
};

// What a probe measured at one record of the segment's thread. Other threads may write it.
struct trace_row {
    uint32_t record;
    uint16_t kind;
    uint16_t subject_module;
    uint64_t subject;
    union {
        struct trace_heap_values heap;
        struct trace_wait_values wait;
        struct trace_event_values event;
        struct trace_event_totals event_totals;
    };
};

// Followed by `count` rows.
struct trace_rows {
    struct trace_segment segment;
    uint32_t count;
    uint32_t reserved_half;
    uint64_t reserved[5];
};

_Static_assert(sizeof(struct trace_header) == 256, "released layout");
_Static_assert(sizeof(struct trace_command) == 32, "released layout");
_Static_assert(sizeof(struct trace_module) == 88, "released layout");
_Static_assert(sizeof(struct trace_thread) == 256, "released layout");
_Static_assert(sizeof(struct trace_record) == 80, "released layout");
_Static_assert(sizeof(struct trace_records) == 32, "released layout");
_Static_assert(sizeof(struct trace_control) == 64, "released layout");
_Static_assert(sizeof(struct trace_name) == 32, "released layout");
_Static_assert(sizeof(struct trace_stubs) == 32, "released layout");
_Static_assert(sizeof(struct trace_handover) == 32, "released layout");
_Static_assert(sizeof(struct trace_gauge) == 56, "released layout");
_Static_assert(sizeof(struct trace_row) == 64, "released layout");
_Static_assert(sizeof(struct trace_rows) == 64, "released layout");

// Brings a copy of a thread's segment up to date with a later reading of its CPU clock, where that
// tells its waiting apart. With samples, it would count those that are still in their ring as
// unseen.
static inline void trace_note_cpu_clock(const struct trace_header *header,
                                        struct trace_thread *thread, uint64_t clock_ns)
{
    if (header->timing == TRACE_TIMING_CYCLES && (header->probes & TRACE_PROBE_CPU) &&
        !(thread->flags & TRACE_THREAD_OF_SAMPLER) &&
        clock_ns > thread->cpu_at_start + thread->cpu_ns)
        thread->cpu_ns = clock_ns - thread->cpu_at_start;
}

#define TRACE_HASH_SEED UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t trace_hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * TRACE_HASH_SEED;
    return hash ^ (hash >> 32);
}

// Continues `hash` over `size` bytes, a multiple of 8.
static inline uint64_t trace_hash(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
        uint64_t word;

        __builtin_memcpy(&word, (const char *)bytes + offset, sizeof word);
        hash = trace_hash_word(hash, word);
    }
    return hash;
}

// A seal is never 0, which means "not sealed".
static inline uint64_t trace_seal(uint64_t hash)
{
    return hash | 1;
}

// Blocks are still allocated after a process has finished, so `heap_peaks` is hashed as 0.
static inline uint64_t trace_header_seal(const struct trace_header *header)
{
    size_t before = offsetof(struct trace_header, heap_peaks);
    uint64_t hash = trace_hash_word(trace_hash(TRACE_HASH_SEED, header, before), 0);
    size_t after = before + sizeof header->heap_peaks;

    return trace_seal(trace_hash(hash, (const char *)header + after,
                                 offsetof(struct trace_header, seal) - after));
}

// Hashes what follows the seal of a command, module, name or thread segment.
static inline uint64_t trace_payload_hash(const struct trace_segment *segment)
{
    size_t skipped = sizeof *segment + sizeof(uint64_t);

    return trace_hash(TRACE_HASH_SEED, (const char *)segment + skipped, segment->size - skipped);
}

static inline uint32_t trace_segment_check(const struct trace_segment *segment, uint64_t offset)
{
    uint64_t hash = trace_hash_word(TRACE_HASH_SEED, offset);

    hash = trace_hash_word(hash, (uint64_t)segment->size << 32 | segment->type);
    return (uint32_t)trace_hash_word(hash, segment->thread);
}

#endif
