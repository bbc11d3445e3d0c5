#include "runtime/heap/bypasses.h"

#include "runtime/heap/mappings.h"
#include "runtime/probes/bindings.h"
#include "runtime/probes/startup.h"
#include "runtime/process/slow_path.h"

static const char *const wrapped[] = {"malloc",         "calloc",   "realloc",       "free",
                                      "posix_memalign", "memalign", "aligned_alloc", "valloc",
                                      "reallocarray",   NULL};

// They get no wrapper, as libraries take the presence of one to mean that its allocator is in use.
static const char *const unwrapped[] = {"mallocx",
                                        "rallocx",
                                        "xallocx",
                                        "dallocx",
                                        "sdallocx",
                                        "tc_malloc",
                                        "tc_calloc",
                                        "tc_realloc",
                                        "tc_memalign",
                                        "tc_posix_memalign",
                                        "tc_new",
                                        "tc_newarray",
                                        "tc_free",
                                        "tc_free_sized",
                                        "mi_malloc",
                                        "mi_calloc",
                                        "mi_zalloc",
                                        "mi_realloc",
                                        "mi_malloc_aligned",
                                        "mi_zalloc_aligned",
                                        "mi_malloc_small",
                                        "mi_mallocn",
                                        "mi_new",
                                        "mi_new_n",
                                        "mi_strdup",
                                        "mi_heap_new",
                                        "mi_heap_get_default",
                                        "mi_free",
                                        "__libc_malloc",
                                        "__libc_calloc",
                                        "__libc_realloc",
                                        "__libc_memalign",
                                        "__libc_free",
                                        NULL};

static struct bindings bindings;

static bool is_prepared;

void bypasses_prepare(const struct heap_setup *setup)
{
    bindings.probe = TRACE_PROBE_HEAP;
    bindings.wrapped = wrapped;
    bindings.unwrapped = unwrapped;
    bindings.wrappers = setup->wrappers;
    bindings.allocator = setup->malloc;
    is_prepared = true;
}

void bypasses_start(bool forked)
{
    bindings_start(&bindings, forked);
    mappings_start(bindings.allocator);
    unseen_start(TRACE_PROBE_HEAP);
}

void bypasses_refresh(void)
{
    bindings_refresh(&bindings);
    mappings_review(false);
}

void bypasses_review(void)
{
    bindings_review(&bindings);
    mappings_review(true);
}

void bypasses_note(enum trace_unseen_cause cause)
{
    static unsigned noted;
    struct visit visit;

    if (__atomic_load_n(&noted, __ATOMIC_RELAXED) & 1u << cause || !visit_is_possible() ||
        !visit_has_room())
        return;
    __atomic_fetch_or(&noted, 1u << cause, __ATOMIC_RELAXED);
    visit_shield(&visit);
    unseen_note((struct unseen){TRACE_PROBE_HEAP, .cause = cause});
    visit_unshield(&visit);
}

// A forked child gets its trace here: until then, it may have the mappings in mid-change.
static bool begin_mapping(struct visit *visit)
{
    if (!visit_is_possible() || !visit_has_room())
        return false;
    visit_shield(visit);
    probe_hide_memory();
    if (is_prepared && !epoch_has_begun())
        process_start();
    if (!is_prepared || process.recording)
        return true;
    visit_unshield(visit);
    return false;
}

void cprof_hook_heap_map(uintptr_t start, size_t size, uintptr_t code)
{
    uint64_t began = probe_begin_work();
    struct visit visit;

    if (begin_mapping(&visit)) {
        mappings_add(start, start + size, code);
        visit_unshield(&visit);
    }
    probe_end_work(began);
}

uintptr_t cprof_hook_heap_unmap(uintptr_t start, size_t size)
{
    uint64_t began = probe_begin_work();
    uintptr_t code = 0;
    struct visit visit;

    if (!mappings_are_none() && begin_mapping(&visit)) {
        code = mappings_remove(start, start + size);
        visit_unshield(&visit);
    }
    probe_end_work(began);
    return code;
}
