#include "tools/sampler/known_stacks.h"

#include "analyzer/base/memory.h"

enum { KNOWN_STACKS = 64 };

struct known_stack {
    const struct perf_event *event;
    uintptr_t pc, sp;
    uint32_t path;
    bool awaits_twin;
};

struct known_stacks {
    struct written_thread *thread;
    stack_unwinder *unwind;
    void *context;
    struct known_stack entries[KNOWN_STACKS];
    struct perf_record waiting; // for its twin, if `counted` is not NULL
};

struct known_stacks *known_stacks_new(struct written_thread *thread, stack_unwinder *unwind,
                                      void *context)
{
    struct known_stacks *known = memory_allocate(1, sizeof *known);

    known->thread = thread;
    known->unwind = unwind;
    known->context = context;
    return known;
}

// It may hold another.
static struct known_stack *entry_for(struct known_stacks *known, const struct perf_record *sample)
{
    const struct registers *at = &sample->stack.registers;
    uint64_t hash = trace_hash_word(trace_hash_word(sample->counted->number, at->pc), at->sp);

    return &known->entries[hash % KNOWN_STACKS];
}

static bool is_of(const struct known_stack *entry, const struct perf_record *sample)
{
    return entry->event == sample->counted && entry->pc == sample->stack.registers.pc &&
           entry->sp == sample->stack.registers.sp;
}

static void charge(struct known_stacks *known, const struct perf_record *sample, uint32_t path)
{
    thread_events_add(known->thread, sample, path, path == 0);
}

// Its function is known even if its callers are not: it is then a stack that is cut.
void known_stacks_settle(struct known_stacks *known)
{
    if (!known || !known->waiting.counted)
        return;

    struct perf_record *sample = &known->waiting;
    const struct known_stack *entry = entry_for(known, sample);

    if (is_of(entry, sample) && entry->path != 0)
        sample->unplaced = sample->weight;
    charge(known, sample,
           is_of(entry, sample) ? entry->path : known->unwind(known->context, &sample->stack));
    sample->counted = NULL;
}

static void add_twin(struct known_stacks *known, const struct perf_record *twin)
{
    struct known_stack found = {twin->counted, twin->stack.registers.pc, twin->stack.registers.sp,
                                .path = known->unwind(known->context, &twin->stack)};

    found.awaits_twin = !is_of(&found, &known->waiting);
    if (found.awaits_twin)
        known_stacks_settle(known);
    else
        charge(known, &known->waiting, found.path);
    known->waiting.counted = NULL;
    *entry_for(known, twin) = found;
}

static void add_without_stack(struct known_stacks *known, const struct perf_record *sample)
{
    struct known_stack *entry = entry_for(known, sample);

    known_stacks_settle(known);
    if (is_of(entry, sample) && entry->awaits_twin)
        charge(known, sample, entry->path);
    else
        known->waiting = *sample;
    entry->awaits_twin = false;
}

void known_stacks_add(struct known_stacks *known, const struct perf_record *record)
{
    if (record->kind == RECORD_TWIN)
        add_twin(known, record);
    else if (record->counted->type == PERF_TYPE_SOFTWARE)
        add_without_stack(known, record);
    else // a hardware event's samples are few, and all have stacks
        charge(known, record, known->unwind(known->context, &record->stack));
}
