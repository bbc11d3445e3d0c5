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
    struct slow_path pass;

    if (__atomic_load_n(&noted, __ATOMIC_RELAXED) & 1u << cause || !slow_path_is_possible() ||
        !slow_path_has_room())
        return;
    __atomic_fetch_or(&noted, 1u << cause, __ATOMIC_RELAXED);
    slow_path_mask(&pass);
    unseen_note((struct unseen){TRACE_PROBE_HEAP, .cause = cause});
    slow_path_unmask(&pass);
}

// A forked child gets its trace here: until then, it may have the mappings in mid-change.
static bool begin_mapping(struct slow_path *pass)
{
    if (!slow_path_is_possible() || !slow_path_has_room())
        return false;
    slow_path_mask(pass);
    probe_hide_memory();
    if (is_prepared && !epoch_has_begun())
        process_start();
    if (!is_prepared || process.recording)
        return true;
    slow_path_unmask(pass);
    return false;
}

void cprof_hook_heap_map(uintptr_t start, size_t size, uintptr_t code)
{
    uint64_t began = probe_begin_work();
    struct slow_path pass;

    if (begin_mapping(&pass)) {
        mappings_add(start, start + size, code);
        slow_path_unmask(&pass);
    }
    probe_end_work(began);
}

uintptr_t bypasses_unmap(uintptr_t start, size_t size)
{
    uintptr_t code = 0;
    struct slow_path pass;

    if (!mappings_are_none() && begin_mapping(&pass)) {
        code = mappings_remove(start, start + size);
        slow_path_unmask(&pass);
    }
    return code;
}

void bypasses_note_pool(uintptr_t address)
{
    struct slow_path pass;

    if (!mappings_are_none() && begin_mapping(&pass)) {
        mappings_note_pool(address);
        slow_path_unmask(&pass);
    }
}
