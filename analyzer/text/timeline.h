// What the timeline's text views write alike.
#ifndef CPROF_TEXT_TIMELINE_H
#define CPROF_TEXT_TIMELINE_H

#include "analyzer/text/view.h"
#include "analyzer/timeline/walk.h"

// Adds the timeline's own line to the report's header, and returns the timeline.
struct timeline *begin_timeline_view(struct report *report);

// By function of `whole`: whether --function names it. NULL without it; else the caller frees it.
bool *chosen_on_timeline(const struct report *report);

// In seconds, to the nanosecond: "1.000250000".
struct readable readable_moment(int64_t ns);

// With ">" if a tail call may have cut it short, or else with "~" if it is doubtful.
struct readable report_call_duration(struct report *report, int64_t ns, bool is_cut,
                                     bool is_doubtful);

struct readable with_sign(char sign, struct readable number);

#endif
