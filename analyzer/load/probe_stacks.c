#include "analyzer/load/probe_stacks.h"

#include "analyzer/base/names.h"
#include "analyzer/load/probe_rows.h"
#include "analyzer/load/sample_frames.h"
#include "system_libraries.h"

static bool starts_with_any(const char *text, const char *const *starts, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (starts_with(text, starts[index]))
            return true;
    }
    return false;
}

// A program may have its own copy of these, which no wrapper stands before.
static bool is_allocator_entry(const struct symbol *symbol)
{
    static const char *const starts[] = {"_Znw",           "_Zna",   "__rust_alloc",
                                         "__rust_realloc", "__rdl_", "__rg_"};

    return symbol && (starts_with_any(symbol->symbol, starts, COUNT_OF(starts)) ||
                      starts_with(symbol->name, "__rustc::"));
}

// The C++ library's templates lie in the program that uses them, and so may a sanitizer's runtime.
static bool is_system_code(const struct sample_frames *all, uint32_t place)
{
    static const char *const starts[] = {"std::",    "__gnu_cxx::",    "__gthread_",     "pthread_",
                                         "__tsan::", "__interceptor_", "___interceptor_"};
    const struct symbol *symbol = resolver_symbol(all->resolver, place);
    uint32_t module = all->resolver->places.items[place].module;

    return (module != NONE && is_system_library(all->work->profile->modules.items[module].name)) ||
           (symbol && starts_with_any(symbol->name, starts, COUNT_OF(starts)));
}

// The record that a row at `id` is charged to: that one, or one of its callers.
static uint32_t owner_of(const struct sample_frames *all, uint32_t id)
{
    for (const struct trace_record *record; (record = sample_frames_unwound(all, id));
         id = record->parent) {
        uint32_t place = resolver_sample_place(all->resolver, record);
        bool is_callers = is_allocator_entry(resolver_symbol(all->resolver, place)) ||
                          (all->items[id - 1].call != 0 && is_system_code(all, place));

        if (!is_callers || !id_is_record(record->parent) || sample_frames_is_site_of_call(all, id))
            break;
    }
    return id;
}

static bool has_calls(const struct image *image)
{
    array_each(thread, &image->threads) {
        // Hooks have run, though filters may have left all their calls out.
        if (!(thread->fields.flags & TRACE_THREAD_OF_SAMPLER) && thread->fields.calibrations != 0)
            return true;
        array_each(record, &thread->records) {
            if (!(record->flags & TRACE_RECORD_SAMPLE))
                return true;
        }
    }
    return image->file.header.dropped_calls != 0 || image->damage.lost_records != 0;
}

void describe_probed_process(const struct image *image, struct process *process)
{
    if (!(process->probes & (PROBE_HEAP | PROBE_LOCKS)) || has_calls(image))
        return;
    process->lacks_hooks = true;
    if (process->timing == TIMING_CYCLES) {
        process->timing = TIMING_NONE;
        process->probes &= ~(uint32_t)PROBE_CPU;
    }
}

void merge_probe_rows(struct thread_merge *work)
{
    struct image_thread *source = work->source;

    if (source->rows.count == 0)
        return;

    struct sample_frames frames;
    uint32_t *owners = memory_allocate(source->rows.count, sizeof *owners);

    sample_frames_init(&frames, work, false);
    for (size_t index = 0; index < source->rows.count; index++) {
        if (row_is_of_probe(&source->rows.items[index].fields))
            sample_frames_want(&frames, owners[index] = owner_of(
                                            &frames, source->rows.items[index].fields.record));
    }
    sample_frames_add(&frames);
    array_each(row, &source->rows) {
        if (!row_is_of_probe(&row->fields))
            continue;

        struct hit place = sample_frames_hit(&frames, owners[row - source->rows.items]);

        merge_row(work, &row->fields, place);
        row->path = place.path;
        row->site = place.site;
    }
    sample_frames_free(&frames);
    free(owners);
}
