// One trace file in memory: all of it that is whole, and an account of the rest. It is named for
// the process image that wrote it: a process has a new one after each exec.
//
// Whatever the file held, these are true of every record: `parent` is 0, RECORD_LOST or an earlier
// record that is its own context; `context` is the record itself, or such an earlier one of the
// same function. A sample has no calls, is its own context, and is the parent only of samples.
// Ids count from 1 with no gaps, so they differ from the file's after a loss.
#ifndef CPROF_READ_IMAGE_H
#define CPROF_READ_IMAGE_H

#include "analyzer/base/arena.h"
#include "analyzer/base/array.h"
#include "analyzer/base/map.h"
#include "analyzer/read/file.h"
#include "trace_events.h"
#include "trace_sampled_process.h"
#include "trace_unseen.h"

// As a parent: the caller's record was in a damaged part of the file.
#define RECORD_LOST (UINT32_MAX - 1)

// A record's flag that merging sets: its calls are its parent's, which a thunk passed on.
#define RECORD_RELAYED (1u << 15)

struct image_module {
    struct trace_module fields;
    const uint8_t *build_id;
    const char *path;
};

// Records that follow one another both in the file's numbering and in `records`.
struct record_range {
    uint32_t first_id;
    uint32_t first_index;
};

// `fields.record` is renumbered like the records, and may be one of the ids that are no record's.
// No value exceeds INT64_MAX.
struct image_row {
    struct trace_row fields;
    uint64_t offset;     // in the file
    uint32_t path, site; // of a probe's row, in the profile, once its thread is merged
};

struct image_name {
    uint32_t id;
    enum trace_name_kind kind;
    const char *text; // up to its first NUL
};

struct image_thread {
    struct trace_thread fields; // `current` is renumbered like the records
    ARRAY(struct trace_record) records;
    // By record, the part of `self` that was waiting. It is cut short where the rest are 0.
    ARRAY(int64_t) waiting;
    ARRAY(struct image_row) rows;

    // Threads that took the records over from one another are a group, which is named by the number
    // of its first. Its last has the records and rows, and stands before the others.
    uint32_t group;        // or 0
    int64_t earlier_ticks; // in that one, the others' lifetimes

    // In a light trace, for the thread that has the records, and of its whole group: the CPU time
    // that no sample saw, and the waiting that no record holds. See light_threads.h.
    int64_t unseen_ns, stackless_ns;

    // Once it is in a profile.
    uint32_t merged; // its index there
    uint32_t *paths; // by record; for a row's record, the path that has the row's values

    ARRAY(struct record_range) ranges;
    uint64_t next_id;
    uint64_t hash; // of its segment
};

struct image_damage {
    uint64_t cut_at;       // the file's size if it is shorter than its header says, else 0
    int read_error;        // the errno that ended reading early, or 0
    uint64_t bad_bytes;    // in segments that failed a check or a seal
    uint64_t first_offset; // of those
    uint64_t bad_threads;  // left out, as their seals do not match
    uint64_t lost_records; // missing or senseless, in the threads that are kept
    uint64_t lost_rows;    // likewise
    bool lost_modules, lost_names;
};

// A segment of a type that the image leaves in the file, for those who need it.
struct image_extra {
    struct trace_segment segment;
    uint64_t offset;
};

// Where a thread's records are, once light threads have been joined.
struct record_home {
    uint32_t thread; // the number of the thread that has them
    uint32_t shift;  // what was added to their ids
    uint32_t count;
};

struct image_process {
    struct trace_sampled_process fields;
    const char *arguments;
};

struct image {
    struct trace_file file; // closed
    const char *host;       // "" if unknown
    ARRAY(const char *) arguments;
    ARRAY(struct image_module) modules;
    ARRAY(struct image_thread) threads;
    ARRAY(struct image_name) names;
    ARRAY(struct trace_gauge) gauges;
    ARRAY(struct trace_unseen) unseen;
    uint32_t events;                  // a bit for each enum trace_event that it lists
    uint64_t pause;                   // see trace_control.h
    ARRAY(struct image_extra) extras; // in the file's order
    struct image_damage damage;
    bool is_closed; // see closing.h

    // Processes that were sampled into this trace, in order of number: see sampled_images.h.
    ARRAY(struct image_process) processes;
    ARRAY(struct image) sampled;

    // In one of those.
    uint32_t number;
    uint32_t stands_for; // so many processes, which ran the same program; or 0
    bool is_superseded;  // by a trace of its own
    bool shares_names;   // with the trace's own image

    ARRAY(struct record_home) homes; // only in a light image with watches
    struct map home_index;           // by a thread's number

    struct map module_index, name_index;
    struct map thread_index; // from a number to the thread that has its records
    struct arena arena;
};

static inline bool image_is_light(const struct image *image)
{
    return image->file.header.timing == TRACE_TIMING_LIGHT;
}

static inline bool id_is_record(uint32_t id)
{
    return id != TRACE_ID_OUTSIDE && id < RECORD_LOST;
}

static inline bool thread_is_open(const struct image_thread *thread)
{
    return !(thread->fields.flags & TRACE_THREAD_ENDED) && thread->fields.segment.size != 0;
}

static inline int64_t thread_waiting(const struct image_thread *thread, size_t index)
{
    return index < thread->waiting.count ? thread->waiting.items[index] : 0;
}

static inline bool row_is_of_event(const struct trace_row *row)
{
    return row->kind == TRACE_ROW_EVENT || row->kind == TRACE_ROW_EVENT_TOTALS;
}

// A row that has not changed since the process's latest peak is as it was then.
static inline uint64_t row_peak_bytes(const struct trace_heap_values *heap,
                                      const struct trace_header *header)
{
    return heap->peak_number < header->heap_peaks ? heap->live_bytes : heap->peak_bytes;
}

// Adds to the waiting of a record, or of the dropped calls. Any other id has none.
void thread_add_waiting(struct image_thread *thread, uint32_t id, int64_t ticks);

void image_free(struct image *image);
void image_thread_free(struct image_thread *thread);

struct record_home image_record_home(const struct image *image, uint32_t thread);

// The index in `modules` of the one with this id, or MAP_ABSENT.
uint32_t image_find_module(const struct image *image, uint32_t id);

// NULL if there is none with this id.
const struct image_name *image_find_name(const struct image *image, uint64_t id);

#endif
