// The scan at exit, which tells lost blocks from reachable ones. Signals must be blocked.
#ifndef CPROF_HEAP_LEAKS_H
#define CPROF_HEAP_LEAKS_H

#include "runtime/heap/block_index.h"
#include "runtime/probes/entries.h"

// Once, before the program's own code runs.
void leaks_prepare(void);

// Puts its findings in the trace; or else why there are none, there and on stderr. The program's
// own mappings must be held.
void leaks_find(const struct heap_setup *setup, const struct owners *owners);

#endif
