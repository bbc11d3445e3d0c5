// A followed thread's counts of events, such as page faults, on its paths.
//
// A path is the id of a node in the thread's tree; 0 is no stack.
#ifndef CPROF_SAMPLER_THREAD_EVENTS_H
#define CPROF_SAMPLER_THREAD_EVENTS_H

#include "tools/sampler/tree_writer.h"

// Once, before all others.
void thread_events_prepare(const struct perf_following *following);

const struct event_list *thread_events_list(void);

// For how long a hardware event has had a counter, over all threads. It scales later samples.
void thread_events_note_turns(const struct perf_event *event, struct perf_times times);

void thread_events_add(struct written_thread *thread, const struct perf_record *sample,
                       uint32_t path, bool is_overhead);
void thread_events_note_throttling(struct written_thread *thread, const struct perf_event *event);

// Without the kernel, a context switch has no sample. It is counted on no stack, and moved to one
// if its thread is found waiting there.
bool thread_events_need_switches(void);
void thread_events_add_switch(struct written_thread *thread);
void thread_events_place_switch(struct written_thread *thread, uint32_t path);

// Whether anything depends on where threads wait.
bool thread_events_need_looks(void);

// Makes overhead of the counts on the paths for which `is_overhead` holds.
void thread_events_find_overhead(struct written_thread *thread, const bool *is_overhead);

// Before the thread is written. `*noted_ns` is its CPU time as of the last call, or 0.
void thread_events_note_time(struct written_thread *thread, uint64_t *noted_ns);

#endif
