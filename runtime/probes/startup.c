#include "runtime/probes/startup.h"

#include "runtime/os/memory.h"
#include "runtime/probes/entries.h"
#include "runtime/process/slow_path.h"

void cprof_hook_work_unseen(void (*work)(void *state), void *state)
{
    struct slow_path pass;

    // The runtime's own constructor may be what has allocated.
    if (hot.inside) {
        work(state);
        return;
    }
    slow_path_mask(&pass);
    work(state);
    slow_path_unmask(&pass);
}

void probe_hide_memory(void)
{
    static bool is_hidden;

    if (!__atomic_exchange_n(&is_hidden, true, __ATOMIC_RELAXED))
        memory_hide();
}

static void add_and_start(void *state)
{
    struct probe *probe = state;

    // A process that is sampled only for lack of hooks is in light timing, which has no probes.
    process_prepare();
    if (process_hold_timing()) {
        process_release_timing();
        process_note_hooks();
    }
    probe_add(probe);
    if (epoch_has_begun() && process.recording && !calls_are_pairs())
        probe->start(false);
}

void probe_register(struct probe *probe)
{
    cprof_hook_work_unseen(add_and_start, probe);
}
