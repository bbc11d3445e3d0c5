// A warning names the program and no pid, so that a server's many children share one.
#include "analyzer/load/heap_warnings.h"

#include "analyzer/base/amount.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/units.h"

#include <string.h>

// Memory outside the heap is no cause for doubt while the heap is this many times as large.
enum { HEAP_TO_NEGLIGIBLE = 20 };

// Alone, a scan that failed gives no figure. Beside one that ran, it makes the sum too low.
#define NO_SCAN "The lost blocks of "

static void warn_of_missing_wrappers(struct profile *profile, const char *program, uint32_t probes)
{
    bool lacks_heap = (probes & (TRACE_WANTS_HEAP | TRACE_PROBE_HEAP)) == TRACE_WANTS_HEAP;
    bool lacks_locks = (probes & (TRACE_WANTS_LOCKS | TRACE_PROBE_LOCKS)) == TRACE_WANTS_LOCKS;
    static const char *const options[] = {"", "--heap", "--locks", "--heap and --locks"};
    static const char *const things[] = {"", "allocations", "waits and throws",
                                         "allocations, waits and throws"};
    unsigned which = lacks_heap + 2u * lacks_locks;

    if (which != 0)
        warn_of_loss(profile,
                     "The wrappers of %s were never loaded into %s, so its %s are missing. It is "
                     "linked statically, is setuid, or was started without cprof's LD_PRELOAD. "
                     "Link it dynamically, with -lcprof_heap or -lcprof_locks if nothing can be "
                     "preloaded.",
                     options[which], program, things[which]);
}

static int64_t peak_of(const struct image *image)
{
    int64_t peak = 0;

    array_each(thread, &image->threads) {
        array_each(row, &thread->rows) {
            if (row->fields.kind == TRACE_ROW_HEAP)
                amount_add(&peak, (int64_t)row_peak_bytes(&row->fields.heap, &image->file.header));
        }
    }
    return peak;
}

static bool has_warning_that_starts(const struct profile *profile, const char *start)
{
    array_each(warning, &profile->warnings) {
        if (strncmp(*warning, start, strlen(start)) == 0)
            return true;
    }
    return false;
}

static void warn_of_mapped(struct profile *profile, const struct image *image, const char *program)
{
    int64_t bytes = 0, peak = peak_of(image);
    const char *state = "resident";

    array_each(unseen, &image->unseen) {
        if ((unseen->cause == TRACE_UNSEEN_RESIDENT || unseen->cause == TRACE_UNSEEN_MAPPED) &&
            amount_of_unsigned(unseen->bytes) > bytes) {
            bytes = amount_of_unsigned(unseen->bytes);
            state = unseen->cause == TRACE_UNSEEN_MAPPED ? "mapped" : "resident";
        } else if (unseen->cause == TRACE_UNSEEN_EXPLAINED) {
            bytes -= amount_min(amount_of_unsigned(unseen->bytes), bytes);
        }
    }
    if (bytes < TRACE_LEAST_UNSEEN_BYTES || bytes < peak / HEAP_TO_NEGLIGIBLE)
        return;

    char *start = memory_format("%s took memory with mmap or sbrk", program);

    if (!has_warning_that_starts(profile, start))
        warn_of_loss(profile,
                     "%s, as an allocator of its own would: %s of that was %s, and the "
                     "wrappers saw %s at the peak. The heap's figures lack that memory. To count "
                     "it, make the program use malloc (Python: PYTHONMALLOC=malloc), or report its "
                     "blocks with cprof_pool_alloc.",
                     start, readable_bytes(bytes).text, state, readable_bytes(peak).text);
    free(start);
}

static const char *module_name(const struct image *image, const struct trace_unseen *unseen)
{
    uint32_t index = image_find_module(image, unseen->module);

    return index == MAP_ABSENT ? "a library" : file_name_of(image->modules.items[index].path);
}

static void warn_of_module(struct profile *profile, const char *module,
                           const struct trace_unseen *unseen)
{
    bool is_heap = unseen->probe == TRACE_PROBE_HEAP;
    const char *missing = is_heap ? "The heap's figures lack what it allocates and frees so"
                                  : "Its waits and throws may be missing";

    if (unseen->cause == TRACE_UNSEEN_RIVAL)
        warn_of_loss(profile,
                     "The %s in %s is found before cprof's wrapper, so only what it passes on is "
                     "counted. Put it in a shared library (for a sanitizer: gcc's default, or "
                     "clang's -shared-libsan), and let libcprof_%s come first, as cprof run does.",
                     unseen->text, module, is_heap ? "heap" : "locks");
    else if (unseen->cause == TRACE_UNSEEN_BINDING)
        warn_of_loss(profile,
                     "The calls of %s in %s go round the wrappers. %s. Load it with dlopen, and "
                     "without RTLD_DEEPBIND.",
                     unseen->text, module, missing);
    else if (unseen->cause == TRACE_UNSEEN_NAMESPACE)
        warn_of_loss(profile,
                     "%s was loaded by dlmopen, and has a malloc that the wrappers cannot reach. "
                     "%s. Load it with dlopen.",
                     module, missing);
    else if (unseen->cause == TRACE_UNSEEN_UNWRAPPED)
        warn_of_loss(profile,
                     "%s calls %s, which has no wrapper. %s. Build it to use malloc and free.",
                     module, unseen->text, missing);
    else if (is_heap)
        warn_of_loss(profile,
                     "%s has an allocator of its own (%s), which goes round the wrappers. %s. "
                     "Build it to use libc's malloc.",
                     module, unseen->text, missing);
    else
        warn_of_loss(profile,
                     "%s has its own copy of a library's %s, which goes round the wrappers, so "
                     "its %s are missing. Link that library dynamically.",
                     module, unseen->text, strstr(unseen->text, "cxa") ? "throws" : "waits");
}

static void warn_of_finding(struct profile *profile, const struct image *image, const char *program,
                            const struct trace_unseen *unseen)
{
    switch (unseen->cause) {
    case TRACE_UNSEEN_RIVAL:
    case TRACE_UNSEEN_BINDING:
    case TRACE_UNSEEN_UNWRAPPED:
    case TRACE_UNSEEN_COPY:
    case TRACE_UNSEEN_NAMESPACE:
        warn_of_module(profile, module_name(image, unseen), unseen);
        break;
    case TRACE_UNSEEN_RESIDENT:
    case TRACE_UNSEEN_MAPPED:
    case TRACE_UNSEEN_EXPLAINED:
        break;
    case TRACE_UNSEEN_ALLOCATIONS:
        warn_of_loss(profile,
                     "%s freed blocks that the wrappers never saw allocated, so the heap's figures "
                     "are too low. Some of its code reaches the allocator by another way.",
                     program);
        break;
    case TRACE_UNSEEN_FREES:
        warn_of_loss(
            profile,
            "%s freed blocks without the wrappers seeing it, so its live, peak and lost "
            "bytes may be too high. Some of its code reaches the allocator by another way.",
            program);
        break;
    case TRACE_UNSEEN_LEAKS:
        warn_of_loss(profile,
                     "%s may have lost more bytes than are shown: the tables and the free memory "
                     "of the allocator in %s cannot be told from the program's pointers. Look for "
                     "leaks with glibc's allocator, or record with --no-leak-scan.",
                     program, module_name(image, unseen));
        break;
    case TRACE_UNSEEN_INHERITED:
        warn_of_loss(
            profile,
            "Children of %s may have lost more bytes than are shown: some of their blocks "
            "hang only on their parent's, whose large heap was not scanned again for each. "
            "--view holders lists those blocks; --no-leak-scan leaves the scan out.",
            program);
        break;
    case TRACE_UNSEEN_POOLS:
        if (image->file.header.probes & TRACE_PROBE_LEAKS)
            warn_of_loss(
                profile,
                "%s may have lost more bytes than are shown: blocks that its pools reported "
                "were live at exit, and only a pool can tell which of those are lost. --metric "
                "live_bytes shows them; --no-leak-scan leaves the scan out.",
                program);
        break;
    case TRACE_UNSEEN_NO_SCAN:
        profile->complete &= !profile_has_named_metric(profile, "lost_bytes");
        profile_warn(profile,
                     NO_SCAN "%s were not looked for: %s. --no-leak-scan leaves the scan out.",
                     program, unseen->text);
        break;
    default: // of a later runtime
        warn_of_loss(profile,
                     "The heap or lock figures of %s lack something. A later cprof-analyze can say "
                     "what.",
                     program);
    }
}

void warn_of_unseen(struct profile *profile, const struct image *image,
                    const struct process *process)
{
    warn_of_missing_wrappers(profile, process->program, image->file.header.probes);
    if (process->probes & PROBE_LEAKS && has_warning_that_starts(profile, NO_SCAN))
        profile->complete = false;
    if (image->unseen.count > 0)
        warn_of_mapped(profile, image, process->program);
    array_each(unseen, &image->unseen)
        warn_of_finding(profile, image, process->program, unseen);
}
