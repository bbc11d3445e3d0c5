// The traces of a run as seen from outside their processes. The `cprof` command uses this too.
//
// One thread at a time may call members_visit. Functions return 0 or a negative error.
#ifndef CPROF_RUN_MEMBERS_H
#define CPROF_RUN_MEMBERS_H

#include <stdbool.h>

#include "trace_outcome.h"

struct member {
    const char *path;
    int descriptor;
    struct trace_header header;
    struct trace_control control; // zeros if it has none
    struct trace_outcome outcome; // likewise
    bool is_running;
};

// Reads the file's start. `flags` is O_RDONLY or O_RDWR. -ENODEV if it is not a trace.
int member_open(struct member *member, const char *path, int flags);

// The same for a file that is open, or for the error that opening it gave.
int member_adopt(struct member *member, const char *path, int descriptor);

void member_close(struct member *member);

// For a member that is open for writing, and whose process is gone: notes the `ending` that waiting
// for it told, or 0, and gives back the room that it had in reserve.
void member_settle(struct member *member, uint32_t ending);

// Only gives back that room. False if a process may still have the file mapped.
bool member_trim(struct member *member);

// Waits until any sampler has written all up to `moment`, by CLOCK_MONOTONIC, and reads the header.
bool member_await_sampler(const struct member *member, uint64_t moment,
                          struct trace_header *header);

// The present, in the trace's ticks.
uint64_t member_now(const struct member *member);

// Maps the control segment of a member that is open for writing. NULL if it cannot be shared.
struct trace_control *member_map_control(const struct member *member);
void member_unmap_control(struct trace_control *control);

// `error` is not 0 for a file that is named as a member and cannot be read; only its path is known.
typedef int member_visitor(const struct member *member, int error, void *context);

// Visits the other traces of `one`'s run, snapshots aside, until a visit does not return 0.
int members_visit(const struct member *one, member_visitor *visit, void *context);

// Pauses or resumes a process by its run's `order`, unless it has had a later one.
void control_obey(struct trace_control *control, uint64_t order, uint64_t now);

#endif
