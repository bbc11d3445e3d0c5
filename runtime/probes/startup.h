// For probes whose library may start before or after the process's trace does.
#ifndef CPROF_PROBES_STARTUP_H
#define CPROF_PROBES_STARTUP_H

#include "runtime/hot/probe.h"
#include "runtime/process/process.h"

// Adds the probe, and starts it if there is a trace already.
void probe_register(struct probe *probe);

// Before a probe maps memory: a library's constructor may call before the runtime has started.
void probe_hide_memory(void);

// Whether a row that was found in this generation is the process's own, and not its parent's.
HOT_INLINE bool generation_is_current(unsigned generation)
{
    return epoch_has_begun() && generation == process.generation;
}

#endif
