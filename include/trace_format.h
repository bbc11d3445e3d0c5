// The layout of a trace file: all that the runtime and the analyzer share.
//
// This header and the trace_*.h beside it are the specification of each structure in a trace.
// docs/trace-format.md says how the structures fit together, and how to read them.
//
// Integers are little-endian. Fields follow one another with no padding. Times are ticks of the
// header's `clock`, unless a field's name or comment gives another unit. Released layouts never
// change: new data goes in a new segment type, or in bytes that are reserved, and so zero, today.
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

enum trace_clock {
    TRACE_CLOCK_MONOTONIC = 1, // CLOCK_MONOTONIC
    TRACE_CLOCK_TSC = 2,       // the x86 time-stamp counter
    TRACE_CLOCK_CNTVCT = 3     // the Arm virtual counter
};

enum trace_timing {
    TRACE_TIMING_CYCLES = 1,  // the clock is read at every entry and exit
    TRACE_TIMING_SAMPLES = 2, // the hooks count, and samples below the open calls give the time
    TRACE_TIMING_NONE = 3,    // the hooks count, and there is no time
    TRACE_TIMING_LIGHT = 4,   // pairs are counted, and samples of whole stacks give the time
};

enum trace_process_flag {
    TRACE_PROCESS_FIRST = 1 << 0,        // the first of its run
    TRACE_PROCESS_FORKED = 1 << 1,       // a copy of its parent, not a newly executed program
    TRACE_PROCESS_NAMED_BY_PID = 1 << 2, // the run's file names hold pids, not the run's id
    TRACE_PROCESS_BUFFERED = 1 << 3,     // written in batches, not updated in place
    TRACE_PROCESS_EXITED = 1 << 4,       // reached a normal exit, and ran its exit handlers
    TRACE_PROCESS_FILTERED = 1 << 5,     // settings leave some calls out
    TRACE_PROCESS_SNAPSHOT = 1 << 6,     // a copy, made while the process ran
    TRACE_PROCESS_THROTTLED = 1 << 7,    // it, or a process it is a copy of, throttled a function
    TRACE_PROCESS_NESTS_TAIL_CALLS = 1 << 8, // a call stays open while the one it jumped to runs
    TRACE_PROCESS_SAMPLED_OUTSIDE = 1 << 9,  // `cprof run` appends its samples to this file
    TRACE_PROCESS_WITHOUT_HOOKS = 1 << 10,   // a light trace of a process that ran no hook
    // It had no runtime. The `cprof` command wrote the header, and may not know the ending.
    TRACE_PROCESS_WITHOUT_RUNTIME = 1 << 11,
};

// What is measured beside calls. trace_unseen.h has two more bits of the same field.
enum trace_probe {
    TRACE_PROBE_TIMELINE = 1 << 0, // see trace_timeline.h
    TRACE_PROBE_HEAP = 1 << 1,
    TRACE_PROBE_LEAKS = 1 << 2, // the scan for lost blocks has run
    TRACE_PROBE_LOCKS = 1 << 3,
    TRACE_PROBE_THROWS = 1 << 4,
    TRACE_PROBE_CPU = 1 << 5,         // CPU time is told from waiting
    TRACE_PROBE_NOTED_WAITS = 1 << 6, // the timeline has a note for each wait
    TRACE_PROBE_WATCH = 1 << 7,       // see trace_watch.h
};

// What ran out, or why else the trace lacks something.
enum trace_loss {
    TRACE_LOSS_FILE = 1 << 0, // the file could not grow
    TRACE_LOSS_MEMORY = 1 << 1,
    TRACE_LOSS_DEPTH = 1 << 2,    // a stack reached `depth_limit`
    TRACE_LOSS_FIBERS = 1 << 3,   // the limit of fibers was reached
    TRACE_LOSS_SAMPLES = 1 << 4,  // samples of an event found no room; no call is lost
    TRACE_LOSS_ROWS = 1 << 5,     // something that a probe measured found no row
    TRACE_LOSS_NAMES = 1 << 6,    // the limit of names, or of ranges of generated code, was reached
    TRACE_LOSS_TIMELINE = 1 << 7, // a thread's timeline found no room, and stops early
    TRACE_LOSS_CLONE = 1 << 8,    // a task that shares another's thread-local storage made calls
    TRACE_LOSS_CONFINED = 1 << 9, // the program confined itself, and recording stopped
    TRACE_LOSS_STORAGE = 1 << 10, // it made calls while it had overwritten its thread-local storage
    TRACE_LOSS_CPU_CLOCK = 1 << 11, // a thread could not read its CPU time: its waiting is too low
    // This file was copied over another program's live trace, and may hold some of its calls.
    TRACE_LOSS_OVERWRITTEN = 1 << 15,
};

// At offset 0.
struct trace_header {
    char magic[8];        // TRACE_MAGIC: 89 63 70 72 6f 66 0d 0a
    uint32_t version;     // TRACE_VERSION
    uint32_t header_size; // the offset of the first segment: 256
    uint64_t run_id;      // random; the same for a first process and all its descendants
    uint64_t image_id;    // random; two files with the same one are copies
    // The offset just past the last segment. A shorter file was cut. A longer file's extra bytes
    // are spare, but its size may carry a flag: see trace_size_means_batches in trace_outcome.h.
    uint64_t length;
    uint32_t pid;
    uint32_t parent_pid;
    uint64_t kernel_start_time; // field 22 of /proc/PID/stat, or 0. An exec keeps it and the pid
    int32_t rank;               // the MPI or Slurm rank, or -1
    uint32_t flags;             // of enum trace_process_flag
    uint16_t machine;           // ELF's e_machine
    uint8_t clock;              // an enum trace_clock
    uint8_t timing;             // an enum trace_timing
    uint32_t record_budget;     // the records allowed before paths are shortened
    uint64_t start_unix_ns;     // the time of day at `start_ticks`
    uint64_t start_ticks;       // when recording began
    uint64_t last_ticks; // a moment at which the process was alive; after a normal exit, its end
    uint64_t femtoseconds_per_tick; // the unit of every time in ticks
    uint64_t dropped_calls;         // calls that are counted nowhere else
    // Only in a trace with no outcome segment: the forked children that could not create a trace.
    uint32_t lost_children;
    uint32_t losses;      // of enum trace_loss
    uint32_t loss_errno;  // the error behind the first loss, or 0
    uint32_t depth_limit; // the open calls allowed on one stack
    char event[24];       // what the records' `self` counts, padded with NULs; empty for CPU time
    uint32_t sample_hz;   // the rate asked for, with TRACE_TIMING_SAMPLES or TRACE_TIMING_LIGHT
    uint32_t probes;      // of enum trace_probe
    uint64_t heap_peaks;  // how many times the heap has reached a new peak: see trace_heap_values
    // The timeline's settings, which docs/timeline.md describes. Each is 0 if it was not set.
    uint64_t timeline_min_ns;
    uint32_t timeline_depth;
    uint32_t timeline_ring_mb;
    uint64_t job_id;   // a hash of the launcher's name for the job of its rank; 0 if it gives none
    uint32_t job_size; // the job's number of ranks; 0 if unknown
    uint32_t replaced_runs; // in a run's first file: at least so many earlier runs had its name
    // Whose outcome segment counts this trace: a parent's `image_id`; or `run_id`; or 0 for none.
    uint64_t counted_by;
    uint64_t array_id;   // the number of its job array, or 0
    uint32_t array_task; // its index there, plus 1; 0 outside an array
    uint32_t reserved_half;
    // With TRACE_PROCESS_SAMPLED_OUTSIDE: the sampler has written all up to this moment; or 0.
    uint64_t sampled_until;
    uint64_t reserved[2];
    uint64_t seal; // trace_header_seal, which is set with TRACE_PROCESS_EXITED; until then 0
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

// Every segment starts with this, at a multiple of TRACE_ALIGNMENT.
struct trace_segment {
    uint32_t type;   // an enum trace_segment_type
    uint32_t size;   // of the whole segment: a multiple of TRACE_ALIGNMENT
    uint32_t thread; // the number of the thread that it belongs to, from 1; else 0
    uint32_t check;  // trace_segment_check
};

// The first segment. The process maps it shared, so whoever else maps the file can change it, with
// atomic operations only; but not under TRACE_PROCESS_BUFFERED. No seal covers it.
struct trace_control {
    struct trace_segment segment;
    // Grows by 16 after each change. Every hook compares it with the value that it saw last.
    uint64_t changes;
    // Bit 0 is set while paused. The other bits give the time spent paused: see trace_control.h.
    uint64_t pause;
    // The run's latest order from `cprof ctl` that this process has had: twice the order's number,
    // plus 1 for "pause"; or 0.
    uint64_t order;
    uint64_t snapshots; // in a run's first file: the last number that a snapshot took
    // There too: when the next snapshot at an interval is due, by CLOCK_MONOTONIC. While one is
    // being taken, this is at least a second after its start.
    uint64_t next_snapshot_ns;
    uint64_t claimed; // with TRACE_PROCESS_SAMPLED_OUTSIDE, where the next segment goes
};

// Followed by the host's name, then the arguments. Each argument is ended by a NUL.
struct trace_command {
    struct trace_segment segment;
    uint64_t seal;           // of trace_payload_hash
    uint32_t host_size;      // in bytes
    uint32_t arguments_size; // in bytes: at most 4,096
};

enum { TRACE_MODULE_EXECUTABLE = 1 << 0 };

// A loaded binary. It comes before any record that names it. Two modules may have had the same
// addresses at different times, and one file may be logged again at another address.
//
// Followed by the build id, then the absolute path, with no NUL.
struct trace_module {
    struct trace_segment segment;
    uint64_t seal;      // of trace_payload_hash
    uint32_t id;        // from 1; the sampler's count down from 65535
    uint32_t flags;     // TRACE_MODULE_EXECUTABLE for the program itself
    uint64_t load_bias; // a run-time address minus its ELF address
    uint64_t start;     // the run-time address of its first byte
    uint64_t end;       // and just past its last
    uint64_t file_size; // with the next, identifies a file that has no build id; 0 if unknown
    uint64_t file_modified_ns; // the file's st_mtim
    uint64_t logged_ticks;     // when it was first used
    uint32_t build_id_size;    // in bytes
    uint32_t path_size;        // in bytes
};

enum trace_name_kind {
    TRACE_NAME_REGION = 1,
    TRACE_NAME_CODE = 2, // generated code
    TRACE_NAME_MARK = 3,
    TRACE_NAME_COUNTER = 4,
    TRACE_NAME_THREAD = 5,
    TRACE_NAME_KERNEL = 6, // one of the kernel's functions, which the sampler names
};

// A name that the program gave through cprof.h, or that of one of the kernel's functions. It comes
// before anything that uses its id. Followed by its text, with no NUL.
struct trace_name {
    struct trace_segment segment;
    uint64_t seal;      // of trace_payload_hash
    uint32_t id;        // from 1; the sampler's from 2^31
    uint16_t kind;      // an enum trace_name_kind
    uint16_t text_size; // in bytes
};

// Run-time addresses of code that the runtime generated. A sample there is overhead, or belongs to
// the stub's callee.
struct trace_stubs {
    struct trace_segment segment;
    uint64_t start, end;
};

// From the moment `ticks`, the segment's thread samples all its time itself, as it has names that
// cannot be seen from outside. `cprof run` then adds no samples to it.
struct trace_handover {
    struct trace_segment segment;
    uint64_t ticks;
    uint32_t tid; // that thread's
    uint32_t reserved;
};

// What a mark or a counter of cprof.h has come to. A mark has only a count.
struct trace_gauge {
    struct trace_segment segment;
    uint32_t name; // the id of its name
    uint32_t reserved;
    uint64_t count;         // how often it was marked or set
    int64_t last, min, max; // a counter's values
};

// Times are ticks with the overhead removed, so noise can make a small one negative. Only `calls`
// and `self` have a meaning outside TRACE_TIMING_CYCLES.
struct trace_counters {
    uint64_t calls; // that were entered
    int64_t self;   // the time in which this record was the innermost, open calls included
    int64_t sum;    // of the durations of the calls that ended; nested ones count again
    int64_t min;    // the shortest of those; `min > max` if none has ended
    int64_t max;    // the longest
};

// Record ids start at 1 in each thread. These two stand for counters in the thread's segment.
#define TRACE_ID_OUTSIDE 0u
#define TRACE_ID_DROPPED UINT32_MAX

// The number of a thread segment that is no thread's, in any timing. It has `tid` 0 and only a
// `cpu_ns`: what the process used beyond its threads' figures.
#define TRACE_THREAD_OF_THE_REST ((uint32_t)INT32_MAX)

enum trace_thread_flag {
    TRACE_THREAD_ENDED = 1 << 0,            // at `last_ticks`
    TRACE_THREAD_PERF_SAMPLED = 1 << 1,     // by perf events
    TRACE_THREAD_TIMER_SAMPLED = 1 << 2,    // by a timer on its CPU time
    TRACE_THREAD_KERNEL_UNSAMPLED = 1 << 3, // its time in the kernel was not sampled
    TRACE_THREAD_PAUSED = 1 << 4,           // by itself, whatever the process is
    TRACE_THREAD_IN_PAUSE = 1 << 5,   // at its last hook, whether by itself or with its process
    TRACE_THREAD_TAKEN_OVER = 1 << 6, // a later thread has its records: its seal leaves them out
    TRACE_THREAD_OF_SAMPLER = 1 << 7, // `cprof run` wrote this segment, not the thread
};

// It comes before the thread's records.
struct trace_thread {
    struct trace_segment segment;
    // Set when the thread ends: trace_payload_hash, continued over the thread's records in order,
    // unless those were taken over.
    uint64_t seal;
    uint64_t last_ticks; // its time is accounted for up to this moment
    uint32_t current;    // the record running since then, or TRACE_ID_OUTSIDE or TRACE_ID_DROPPED
    uint32_t flags;      // of enum trace_thread_flag
    uint32_t tid;
    uint32_t record_count; // the records published, with those that it took over
    char name[16];         // padded with NULs
    uint64_t start_ticks;  // its first call
    uint64_t cpu_ns;       // its CPU time since `start_ticks`, overhead included
    // When the process last read `cpu_ns`. Another thread may have done so, after `last_ticks`.
    uint64_t cpu_read_ticks;
    union {
        // The mean overhead removed for each call, in 1/256 ticks. Only with TRACE_TIMING_CYCLES.
        struct {
            uint32_t inner_cost; // from the call's own time
            uint32_t outer_cost; // from its caller's
        };
        uint64_t paused_ticks; // in a light trace, where `paused` is a weight
    };
    // The mean absolute deviation of the two costs' sum between calibrations, in 1/256 ticks.
    // A call's doubt is half that sum, or this spread if that is more.
    uint32_t cost_spread;
    union {
        uint32_t calibrations; // how many this thread made; with 0, the costs are another thread's
        uint32_t process; // with TRACE_THREAD_OF_SAMPLER: its sampled process; 0 is the trace's own
    };
    // `self` is the time outside any instrumented function. No call ends there, so `sum` holds the
    // waiting that is part of `dropped.self`.
    struct trace_counters outside;
    struct trace_counters dropped; // calls, and their self time, for which no record could be made
    uint64_t samples;              // that were taken, those in the hooks included
    uint64_t sampled_overhead;     // the weight of those in the hooks
    uint64_t paused; // ticks spent paused; with samples, the weight of those that fell in a pause
    uint64_t process_paused; // how long the process had been paused in all, at `last_ticks`
    uint32_t given_name;     // the id of a name that replaces `name`, or 0
    // The number of an ended thread, or 0. This thread has all the records and rows of that one,
    // counts on in them, and numbers its own on from there.
    uint32_t took_over;

    // These four are 0 in the traces of a runtime that did not know of TRACE_PROBE_CPU.
    uint64_t cpu_at_start; // the thread's CPU clock at `start_ticks`, in nanoseconds
    // The ticks in which it did not run, pauses included, up to its latest reading of that clock.
    int64_t off_cpu;
    uint64_t preempted;     // the part of its records' waiting in which it could have run, in ticks
    uint64_t paused_cpu_ns; // the part of `cpu_ns` that fell in pauses, up to `last_ticks`
};

// docs/trace-format.md has more on these, under "Reading the records".
enum trace_record_flag {
    TRACE_RECORD_INLINED = 1 << 0, // shares its machine frame with its parent
    // Entered by a signal that interrupted its parent; or a call on a new piece of a split stack.
    TRACE_RECORD_SIGNAL = 1 << 1,
    TRACE_RECORD_SHORTENED = 1 << 2, // its context omits some functions that were on the stack
    TRACE_RECORD_STAND_IN = 1 << 3,  // stands for its function wherever the budget ran out
    TRACE_RECORD_SAMPLE = 1 << 4,    // no call, but a place where a sample or a probe fell
    // The runtime stopped recording its function. The counts and times of all that function's
    // records are lower bounds, and the rest is in its callers'.
    TRACE_RECORD_THROTTLED = 1 << 5,
    TRACE_RECORD_TAIL = 1 << 6, // its parent jumped to it
    // A region or generated code, which runs in its parent's machine frame. `callee` is the id of
    // its name. It has no `hook_site`, and only a region has a `call_site`.
    TRACE_RECORD_NAMED = 1 << 7,
    // A call ended, by itself or through tail calls, in a jump to code without hooks. The time in
    // that code is the caller's, so this record's times are lower bounds.
    TRACE_RECORD_JUMPS_OUT = 1 << 8,
    TRACE_RECORD_PAUSED = 1 << 9,   // it times calls that were entered in a pause, and counts none
    TRACE_RECORD_LIBRARY = 1 << 10, // `callee` has no hooks: the call was counted at its site
    TRACE_RECORD_CUT = 1 << 11,     // a sample's outermost frame, whose callers were not found
    TRACE_RECORD_GRAFT = 1 << 15, // a sample that stands for the path of the call with id `callee`
};

// A thread's calls of one function, from one site, on one call path. Each address is an ELF virtual
// address in its module; with module 0, it is a run-time address.
struct trace_record {
    struct trace_counters counters;
    uint64_t callee;    // in the function called: its start, a PLT slot for it, or `hook_site`
    uint64_t call_site; // the return address of the machine frame that the callee runs in
    uint64_t hook_site; // the return address of the entry hook
    uint32_t parent;    // the caller's context: an earlier record, or 0 at the root
    uint32_t context;   // what this record's callees name as `parent`: itself, or an earlier record
    uint16_t callee_module; // this and the next two: a module's id, or 0
    uint16_t call_site_module;
    uint16_t hook_site_module;
    uint16_t flags; // of enum trace_record_flag
};

// Followed by `count` records of the segment's thread.
struct trace_records {
    struct trace_segment segment;
    uint32_t first_id; // ids count from 1 in each thread, in the file's order
    uint32_t count;    // the records published in this segment
    // The offset in the segment of the records' `waiting`, or 0 if they have none. That is one
    // uint64_t for each record: the ticks of its `self` in which the thread did not run. In a light
    // trace it is time beside `self`. No seal covers it.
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
    uint64_t count, bytes; // of the blocks allocated
    uint64_t live_bytes;   // not yet freed
    // The row's share of the process's peak is `peak_bytes` if `peak_number` is the header's
    // `heap_peaks`. If it is less, the row has not changed since that peak: take `live_bytes`.
    uint64_t peak_bytes, peak_number;
    uint64_t lost_bytes; // with TRACE_PROBE_LEAKS
};

// Of waits for a lock or a condition. A throw has only a count.
struct trace_wait_values {
    uint64_t count;
    uint64_t ns, longest_ns;
};

// The events that the samples at one record stand for, and the number of those samples.
struct trace_event_values {
    uint64_t count, samples;
};

enum { TRACE_EVENT_KERNEL_UNCOUNTED = 1 << 0 };

struct trace_event_totals {
    uint64_t overhead; // the events in the profiler's own code
    // A hardware event had a counter for `running_ns` out of `enabled_ns`. Its counts are already
    // scaled by their ratio.
    uint64_t enabled_ns, running_ns;
    uint64_t missed_ns; // for which it was neither counted nor made up for
    uint64_t flags;     // TRACE_EVENT_KERNEL_UNCOUNTED: events in the kernel were not counted
    uint64_t unplaced;  // the events that lost their stack, and were given an earlier sample's
};

// What was measured beside calls, at one record of the segment's thread. Other threads may write a
// row, so no seal covers it.
struct trace_row {
    // A call's record; or a sample record below one, whose `callee` is inside the call instruction
    // that led to the measurement. Its parents may be sample records too, one for each unwound
    // frame. For TRACE_ROW_EVENT it is where the samples fell, and is read as for their `self`.
    uint32_t record;
    uint16_t kind;           // an enum trace_row_kind
    uint16_t subject_module; // of an address in `subject`
    uint64_t subject;        // as `kind` says; 0 for none, or if there were too many objects
    union {
        struct trace_heap_values heap;          // TRACE_ROW_HEAP
        struct trace_wait_values wait;          // TRACE_ROW_MUTEX to TRACE_ROW_THROW
        struct trace_event_values event;        // TRACE_ROW_EVENT
        struct trace_event_totals event_totals; // TRACE_ROW_EVENT_TOTALS
    };
};

// Followed by `count` rows.
struct trace_rows {
    struct trace_segment segment;
    uint32_t count; // the rows published in this segment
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

// What a `seal` field stores for a hash. It is never 0, which means "not sealed".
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

// Hashes what follows the seal of a segment: from offset 24 to the segment's end.
static inline uint64_t trace_payload_hash(const struct trace_segment *segment)
{
    size_t skipped = sizeof *segment + sizeof(uint64_t);

    return trace_hash(TRACE_HASH_SEED, (const char *)segment + skipped, segment->size - skipped);
}

// `offset` is the segment's own, in the file.
static inline uint32_t trace_segment_check(const struct trace_segment *segment, uint64_t offset)
{
    uint64_t hash = trace_hash_word(TRACE_HASH_SEED, offset);

    hash = trace_hash_word(hash, (uint64_t)segment->size << 32 | segment->type);
    return (uint32_t)trace_hash_word(hash, segment->thread);
}

#endif
