// Which perf maps may name a process's generated code: its own, and then those of the processes
// that it is a forked copy of. A zeroed lineage knows no process.
#ifndef CPROF_RESOLVE_LINEAGE_H
#define CPROF_RESOLVE_LINEAGE_H

#include "analyzer/resolve/perf_map.h"
#include "trace_format.h"

struct generation {
    struct map_writer writer;
    uint32_t parent; // that it is a copy of, or NONE
    struct perf_map
        map; // dropped when the next is entered, and kept if a descendant reads it again
};

struct lineage {
    ARRAY(struct generation) generations; // the last is the present process's
    struct map by_image, by_pid, by_run;  // by_pid has a pid's latest, and by_run a run's first
};

// Makes this the present process. A parent is entered before its children.
void lineage_enter(struct lineage *lineage, const struct trace_header *header,
                   const struct process *process);

// The name of the code at a run-time address of the present process, or NULL.
const char *lineage_name(struct lineage *lineage, struct profile *profile,
                         const struct map_search *search, uint64_t address);

void lineage_free(struct lineage *lineage);

#endif
