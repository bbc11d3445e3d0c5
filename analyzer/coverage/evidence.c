#include "analyzer/coverage/evidence.h"

#include "analyzer/read/image_reader.h"
#include "trace_coverage.h"

static struct module_evidence *module_of(struct evidence *evidence, uint16_t id)
{
    uint32_t module = resolver_module(evidence->resolver, id);

    return module == NONE ? NULL : &evidence->modules.items[module];
}

static void add_record(struct evidence *evidence, const struct trace_record *record)
{
    struct module_evidence *callee = module_of(evidence, record->callee_module);
    struct module_evidence *caller = module_of(evidence, record->call_site_module);
    struct module_evidence *host = module_of(evidence, record->hook_site_module);
    int64_t calls = amount_of_unsigned(record->counters.calls);

    if (record->flags & TRACE_RECORD_SAMPLE) {
        if (callee)
            sightings_add(&callee->places, record->callee, 0);
        return;
    }
    // A pair's record may be made before its first call.
    if (calls == 0 && image_is_light(evidence->resolver->image))
        return;
    if (caller)
        sightings_add(&caller->places, record->call_site - 1, 0);
    if (record->flags & TRACE_RECORD_LIBRARY && callee)
        sightings_add(&callee->places, record->callee, 0);
    if (record->flags & (TRACE_RECORD_NAMED | TRACE_RECORD_LIBRARY))
        return;
    sightings_add(&evidence->functions, resolver_callee(evidence->resolver, record), calls);
    if (host) {
        sightings_add(&host->places, record->hook_site - 1, 0);
        sightings_add(&host->entries, record->hook_site, calls);
    }
}

static bool add_blocks(void *context, struct cursor *cursor, uint32_t size)
{
    struct evidence *evidence = context;
    struct trace_coverage head;
    struct trace_block block;

    if (!cursor_read(cursor, &head, sizeof head) ||
        head.count > (size - sizeof head) / sizeof block)
        return false;

    bool is_whole = true;

    for (uint32_t index = 0; index < head.count; index++) {
        if (!cursor_read(cursor, &block, sizeof block))
            return false;

        uint16_t id = trace_block_module(block.place);
        struct module_evidence *module = module_of(evidence, id);

        if (module)
            sightings_add(&module->blocks, trace_block_address(block.place),
                          amount_of_unsigned(block.count));
        is_whole &= module || id == 0 || evidence->resolver->image->file.live;
    }
    return is_whole;
}

void evidence_add_image(struct evidence *evidence, struct resolver *resolver, const char *path)
{
    const struct image *image = resolver->image;
    uint32_t flags = image->file.header.flags;

    evidence->resolver = resolver;
    while (evidence->modules.count < resolver->modules.count)
        array_append(&evidence->modules, (struct module_evidence){0});
    array_each(thread, &image->threads) {
        if (thread->fields.paused != 0 || thread->fields.flags & TRACE_THREAD_PAUSED)
            evidence->doubts |= DOUBT_PAUSED;
        array_each(record, &thread->records)
            add_record(evidence, record);
    }
    if (!image_read_extras(image, path, TRACE_SEGMENT_COVERAGE, add_blocks, evidence)) {
        profile_warn_of_topic(
            resolver->profile, TOPIC_COVERAGE, true,
            memory_format("Some of the line counts in %s are damaged or gone.", path));
        evidence->doubts |= DOUBT_LOST;
    }
    if (image->pause != 0)
        evidence->doubts |= DOUBT_PAUSED;
    // A child may call what was throttled before it was forked, and have no record of it.
    if (flags & TRACE_PROCESS_FILTERED ||
        (flags & TRACE_PROCESS_THROTTLED && flags & TRACE_PROCESS_FORKED))
        evidence->doubts |= DOUBT_FILTERED;
    if (trace_lacks_last_batch(&image->file.header, &image->file.outcome))
        evidence->doubts |= DOUBT_LOST;
    evidence->has_vanished |= !(flags & TRACE_PROCESS_EXITED);
}

void evidence_free(struct evidence *evidence)
{
    array_each(module, &evidence->modules) {
        sightings_free(&module->blocks);
        sightings_free(&module->entries);
        sightings_free(&module->places);
    }
    array_free(&evidence->modules);
    sightings_free(&evidence->functions);
}
