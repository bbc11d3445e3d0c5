// A first reading of a timeline, before any report is written.
#ifndef CPROF_TIMELINE_SURVEY_H
#define CPROF_TIMELINE_SURVEY_H

#include "analyzer/timeline/durations.h"

// Finds how many calls the filters keep and how whole the timeline is, and tells the profile.
// `request` is NULL to make no tables of durations.
void timeline_survey(struct timeline *timeline, struct profile *profile,
                     const struct duration_request *request);

#endif
