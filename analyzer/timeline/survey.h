// A first reading of a timeline, before any report is written.
#ifndef CPROF_TIMELINE_SURVEY_H
#define CPROF_TIMELINE_SURVEY_H

#include "analyzer/timeline/durations.h"

// Finds how many calls the filters keep and how whole the timeline is, and tells the profile.
// `request` is NULL to make no tables of durations. Otherwise `calls` gets the slow calls' places,
// and the caller frees its array.
void timeline_survey(struct timeline *timeline, struct profile *profile,
                     const struct duration_request *request, struct sought_calls *calls);

// After that, once the timeline has an excerpt: counts only what lies in it.
void timeline_survey_excerpt(struct timeline *timeline);

#endif
