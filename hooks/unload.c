// Notices that a library comes; or that it goes away, and that another may take its addresses.
//
// dlopen is left alone: it takes $ORIGIN and RUNPATH from the module that calls it.
#include <dlfcn.h>

#include "hooks/export.h"
#include "hooks/next.h"
#include "hooks/threads.h"
#include "runtime/entry/dispatch.h"
#include "runtime/hot/epoch.h"
#include "runtime/hot/probe.h"

// In a wholly static program there is no next dlclose, but dlopen brings this one in.
extern int __dlclose(void *handle) __attribute__((weak));

WEAK_WRAPPER int dlclose(void *handle)
{
    static struct next next = {.name = "dlclose"};
    int (*real)(void *) = __dlclose != NULL ? (void *)__dlclose : find_next(&next);

    dispatch_collect_samples();
    dispatch_run_if_recording(probes_review);
    unloads_begin();
    int result = real != NULL ? real(handle) : 0;

    unloads_end();
    return result;
}

void cprof_hook_load(const void *address_in_module)
{
    dispatch_module_loaded((uintptr_t)address_in_module);
    threads_rebind();
}

// The loader holds its lock until the module is gone, so nothing can take its place before then.
void cprof_hook_unload(void)
{
    dispatch_collect_samples();
    unloads_begin();
    unloads_end();
}
