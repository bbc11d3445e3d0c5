// The second pass over a surveyed timeline: it finds given slow calls again, and what ran inside
// them. It reads only the chunks that may hold them.
#ifndef CPROF_TIMELINE_INSPECT_H
#define CPROF_TIMELINE_INSPECT_H

#include "analyzer/timeline/timeline.h"

// Where a slow call is. Its row gives its function, its duration, and the thread on which it ended.
// Any of its events may have been lost.
struct sought_call {
    uint32_t row; // of the profile's slow calls
    struct recording *recording;
    int64_t start;                    // by its stack's clock
    uint64_t first_ticks, last_ticks; // the first is 0 if it is unknown
    const struct kept_call *kept;     // if the runtime kept it among a watch's slowest; or NULL
    bool wants_parts;
};

struct sought_calls {
    ARRAY(struct sought_call) calls;
};

// Adds the parts of those calls that want them, in order of process. A call that does not know its
// waits gets them, if all of its time is found.
void timeline_inspect(const struct timeline *timeline, struct profile *profile,
                      const struct sought_calls *sought);

// Makes the timeline's excerpt the call that has this number, from 1 for the slowest. It is empty
// if there is no such call, or if none of its events are left. Reorders `sought`.
void timeline_excerpt_call(struct timeline *timeline, const struct profile *profile,
                           struct sought_calls *sought, size_t number);

#endif
