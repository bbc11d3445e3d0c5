#include "runtime/probes/unseen.h"

#include <string.h>

#include "runtime/code/elf_symbols.h"
#include "runtime/os/text.h"
#include "runtime/probes/startup.h"
#include "runtime/store/store.h"

enum { MOST_NOTES = 16 }; // for each probe: the report is incomplete from the first

// There is no lock that a fork could leave held. A race may store a finding twice.
static struct notes {
    struct unseen items[MOST_NOTES]; // `cause` is set last
    unsigned count;
    unsigned generation; // of the trace that has them, or 0
} heap_notes, lock_notes;

static struct notes *notes_of(enum trace_probe probe)
{
    return probe == TRACE_PROBE_HEAP ? &heap_notes : &lock_notes;
}

void unseen_store(struct unseen finding)
{
    struct trace_unseen contents = {
        .segment = {.type = TRACE_SEGMENT_UNSEEN, .size = sizeof contents},
        .cause = (uint16_t)finding.cause,
        .module = module_id(finding.module),
        .probe = finding.probe,
        .bytes = finding.bytes,
    };
    size_t size = finding.text != NULL ? strlen(finding.text) : 0;

    if (size != 0)
        memcpy(contents.text, finding.text,
               size < sizeof contents.text ? size : sizeof contents.text - 1);
    contents.seal = trace_seal(trace_payload_hash(&contents.segment));
    store_append(&contents.segment, sizeof contents, sizeof contents);
}

static bool is_known(const struct notes *notes, struct unseen finding)
{
    for (const struct unseen *note = notes->items; note < notes->items + MOST_NOTES; note++) {
        enum trace_unseen_cause cause = __atomic_load_n(&note->cause, __ATOMIC_ACQUIRE);

        if (cause != 0 && note->module == finding.module &&
            (finding.module != NULL || cause == finding.cause))
            return true;
    }
    return __atomic_load_n(&notes->count, __ATOMIC_RELAXED) >= MOST_NOTES;
}

void unseen_note(struct unseen finding)
{
    struct notes *notes = notes_of(finding.probe);

    if (is_known(notes, finding))
        return;
    unsigned index = __atomic_fetch_add(&notes->count, 1, __ATOMIC_RELAXED);

    if (index >= MOST_NOTES)
        return;
    notes->items[index] = (struct unseen){finding.probe, 0, finding.module, finding.text, 0};
    __atomic_store_n(&notes->items[index].cause, finding.cause, __ATOMIC_RELEASE);
    if (generation_is_current(notes->generation))
        unseen_store(finding);
}

void unseen_start(enum trace_probe probe)
{
    struct notes *notes = notes_of(probe);

    for (const struct unseen *note = notes->items; note < notes->items + MOST_NOTES; note++) {
        if (note->cause != 0)
            unseen_store(*note);
    }
    notes->generation = process.generation;
}

struct copy_search {
    struct unseen finding;
    const char *const *names;
};

// A PLT slot that stands for a function has no size.
static void match_function(const void *context, const char *symbol, uintptr_t address, size_t size)
{
    const struct copy_search *search = context;
    struct unseen finding = search->finding;

    (void)address;
    finding.text = size != 0 ? name_among(symbol, search->names) : NULL;
    if (finding.text != NULL)
        unseen_note(finding);
}

void unseen_look_for_copy(enum trace_probe probe, struct module *module, const char *const *names)
{
    struct copy_search search = {{.probe = probe, .cause = TRACE_UNSEEN_COPY, .module = module},
                                 names};

    elf_each_function(module_path(module), match_function, &search);
}

const char *name_among(const char *name, const char *const *names)
{
    while (*names != NULL && (**names != *name || !string_equals(*names, name)))
        names++;
    return *names;
}
