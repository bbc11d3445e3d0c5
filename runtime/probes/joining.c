#include "runtime/probes/joining.h"

#include "runtime/core/visit.h"

void probe_join(struct probe *probe)
{
    struct visit visit;

    // The runtime's own constructor may be what has allocated.
    bool inside = hot.inside;

    if (!inside)
        visit_shield(&visit);
    probe_add(probe);
    if (__atomic_load_n(&gate.epoch, __ATOMIC_ACQUIRE) != 0 && process.recording)
        probe->start(false);
    if (!inside)
        visit_unshield(&visit);
}
