// The events that a thread was sampled on, such as page faults, each as a metric of its own.
#ifndef CPROF_LOAD_EVENT_ROWS_H
#define CPROF_LOAD_EVENT_ROWS_H

#include "analyzer/load/thread_merge.h"

// Gives the profile's last process the image's events.
void merge_list_events(struct profile *profile, const struct image *image);

// For a light trace with no time: makes the thread's weights those of this event, from its rows.
void merge_weigh_by_event(struct image_thread *thread, const char *event);

// Moves the thread's rows of events from its source into `work`, and adds up its totals.
void merge_take_event_rows(struct thread_merge *work);

// Each takes the index of a sample record.
bool merge_has_events(const struct thread_merge *work, uint32_t index);
void merge_add_events(struct thread_merge *work, uint32_t index, struct hit hit);
void merge_add_events_in_hooks(struct thread_merge *work, uint32_t index);

// Adds those at calls and at no record, once all paths are known; and frees the rows.
void merge_finish_events(struct thread_merge *work);

// Of events that were not counted all the time, in the processes from this one on.
void warn_of_uncounted_events(struct profile *profile, uint32_t first_process);

#endif
