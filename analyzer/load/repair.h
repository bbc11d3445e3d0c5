// Brings a thread's records, as the runtime left them, into line with what the program did.
#ifndef CPROF_LOAD_REPAIR_H
#define CPROF_LOAD_REPAIR_H

#include "analyzer/resolve/resolver.h"

// Gives the calls that were still open their time up to `end_ticks`, as if they ended then.
// They get none of the `paused_ticks` since the thread's last hook.
void repair_open_calls(const struct trace_header *header, struct image_thread *thread,
                       uint64_t end_ticks, int64_t paused_ticks);

// The record, or else the nearest one above it, that has a machine frame: no region or named code.
// TRACE_ID_OUTSIDE or RECORD_LOST if there is none.
uint32_t native_record(const struct image_thread *thread, uint32_t id);

// Moves calls from inlined parents that had already ended to their true callers.
// `hook_places` has an item for each record; `known` is as for inlining_standing.
void repair_parents(struct image_thread *thread, struct resolver *resolver,
                    const uint32_t *hook_places, struct map *known);

#endif
