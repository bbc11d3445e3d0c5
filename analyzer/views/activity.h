// What each function has done between two readings of a program that is running.
#ifndef CPROF_VIEWS_ACTIVITY_H
#define CPROF_VIEWS_ACTIVITY_H

#include "analyzer/views/functions.h"

struct activity_row {
    struct figures figures; // since the reading before
    int64_t wait_ns;        // its own, likewise; 0 unless the metric is cpu, or without a stack
    const struct function_row *whole;
};

struct activity_reading {
    int64_t self, total, calls, wait_ns;
};

// A zeroed one has had no reading.
struct activity {
    ARRAY(struct activity_row) rows; // of the functions that changed; they point into `functions`
    struct function_table functions;
    int64_t sum, calls, wait_ns; // of the rows
    bool was_paused;             // any process, for any of the time

    ARRAY(struct activity_reading) latest;
    int64_t paused_ns;
    struct map index; // of `latest`, by module and symbol
    struct string_pool strings;
};

// The rows last as long as the profile, and until the next reading.
void activity_read(struct activity *activity, const struct profile *profile, uint32_t metric);

void activity_free(struct activity *activity);

#endif
