// What to keep of a profile.
#ifndef CPROF_TRANSFORM_REDUCTION_H
#define CPROF_TRANSFORM_REDUCTION_H

#include <stdbool.h>
#include <stdint.h>

// Any of these may be NULL, to ask nothing of its kind.
struct reduction {
    const bool *kept_threads;
    const bool *kept_processes;             // even if they are left with no thread
    const bool *focused, *ignored, *hidden; // by function
    bool places_hidden_time; // clocked time that is hidden becomes a hit on the line of its call
};

static inline bool is_marked(const bool *marks, uint32_t index)
{
    return marks && marks[index];
}

#endif
