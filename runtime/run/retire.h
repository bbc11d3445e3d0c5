// Frees a trace's name by moving what is there to a name that ends in ".old".
//
// The only files that this ever deletes or replaces are the traces and unnamed snapshots of an
// earlier run. Used by one thread at a time, and by the `cprof` command too.
#ifndef CPROF_RUN_RETIRE_H
#define CPROF_RUN_RETIRE_H

#include "runtime/run/trace_create.h"

struct retirement {
    // Both may be NULL. The second is for an output that is no trace: it says whether cprof made a
    // file, and may replace it.
    bool (*is_spared)(const struct trace_header *header);
    bool (*is_expendable)(const char *path);

    uint32_t replaced_runs; // that had the name before, as far as is known
    const char *foreign;    // the new name of a file that is neither cprof's nor empty, or NULL
};

// Returns the descriptor of a new file at `path`, or a negative error. A trace's run moves with it.
// -EBUSY if that run is still being written, or `is_spared`; -ENODEV for a device, a pipe or a
// socket.
int retire_and_create(const struct text *path, struct retirement *retirement);

// Moves one file. Returns 0 or a negative error.
int retire_file(const struct text *path);

#endif
