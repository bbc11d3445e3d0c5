#include "runtime/watch/watches.h"

#include <string.h>

#include "runtime/code/elf_symbols.h"
#include "runtime/os/memory.h"
#include "runtime/os/patterns.h"
#include "runtime/os/system.h"
#include "runtime/settings/settings.h"
#include "runtime/store/store.h"
#include "runtime/watch/describer_client.h"
#include "thunk_symbol.h"

enum { BUDGET = 128 << 20 };

struct prepared {
    const struct module *module;
    struct prepared *next;
};

// Both lists are whole at every moment, so that a forked child can go on with them.
static struct watch *watches;
static struct prepared *prepared;
static uint32_t matched;
static unsigned generation;

static struct of_trace {
    struct lock lock, preparing;
    struct arena arena, lasting; // under those locks, in that order
    struct trace_watch_list *list;
    size_t spent;
} state;

static void note_matches(void)
{
    if (state.list == NULL)
        return;
    state.list->matched = matched;
    state.list->left_out = matched > TRACE_MOST_WATCHES ? matched - TRACE_MOST_WATCHES : 0;
}

static void *append(const void *head, size_t head_size, size_t size, const void *tail,
                    size_t tail_size)
{
    struct arena scratch = {0};
    char *contents = arena_allocate(&scratch, size + tail_size);

    if (contents == NULL)
        return NULL;
    memcpy(contents, head, head_size);
    memcpy(contents + size, tail, tail_size);
    void *segment = store_append((void *)contents, size + tail_size, size + tail_size);

    arena_release(&scratch);
    return segment;
}

void watches_start(void)
{
    struct trace_watch_list list = {.segment.type = TRACE_SEGMENT_WATCH_LIST};

    generation++;
    state = (struct of_trace){0};
    for (struct watch *watch = watches; watch != NULL; watch = watch->next)
        memset(&watch->in_trace, 0, sizeof watch->in_trace);
    state.list =
        append(&list, sizeof list, sizeof list, settings.watch.data, settings.watch.size + 1);
    note_matches();
}

unsigned watches_generation(void)
{
    return generation;
}

struct watch *watches_find(uintptr_t address, const struct module *module)
{
    struct watch *watch = __atomic_load_n(&watches, __ATOMIC_ACQUIRE);

    while (watch != NULL && (address - watch->start >= watch->size || watch->module != module))
        watch = watch->next;
    return watch;
}

// A method may be named without its class, as it may in a report.
static bool matches_some_scope(const char *scoped)
{
    for (const char *at = scoped; *at != '\0'; at++) {
        if ((at == scoped || at[-1] == ':') && *at != ':' &&
            patterns_match(settings.watch.data, at))
            return true;
    }
    return false;
}

static bool is_wanted(const char *symbol)
{
    static struct text plain, scoped;

    if (thunk_target(symbol) != NULL || bytes_contain(symbol, strlen(symbol), ".cold"))
        return false;
    patterns_plain_symbol(&plain, symbol);
    return patterns_match(settings.watch.data, plain.data) ||
           (patterns_scoped_name(&scoped, plain.data) && matches_some_scope(scoped.data));
}

static void take_signature(struct watch *watch)
{
    const struct trace_signature *signature = watch->signature;

    watch->entry_site = watch->module->load_bias + signature->entry_site;
    watch->argument_count = signature->argument_count;
    watch->has_result = signature->has_result;
    for (unsigned index = 0; index < trace_parameter_count(signature); index++) {
        const struct trace_parameter *parameter = &trace_parameters(signature)[index];
        const struct trace_place *place = &parameter->places[0];

        if (parameter->type != TRACE_TYPE_OTHER && parameter->type <= TRACE_TYPE_POINTER &&
            parameter->size <= sizeof(uint64_t) && !(parameter->flags & TRACE_PARAMETER_INDIRECT) &&
            place->kind == TRACE_PLACE_REGISTER && place->offset == 0)
            watch->in_registers[index] = (struct register_value){
                parameter->type == TRACE_TYPE_BOOL ? 1 : UINT64_MAX >> (64 - 8 * parameter->size),
                TRACE_VALUE_WHOLE | parameter->size << 8, place->number,
                trace_value_room(parameter->size) / sizeof(uint64_t)};
    }
}

static void consider(const void *context, const char *symbol, uintptr_t address, size_t size)
{
    const struct module *module = context;

    if (!is_wanted(symbol) || watches_find(module->load_bias + address, module) != NULL)
        return;
    struct watch *watch =
        ++matched <= TRACE_MOST_WATCHES ? arena_allocate(&state.lasting, sizeof *watch) : NULL;

    if (watch == NULL)
        return;
    watch->next = watches;
    watch->module = module;
    watch->start = module->load_bias + address;
    watch->size = size != 0 ? size : 1;
    watch->number = (uint16_t)matched;
    watch->was_asked = describer_ask(module, address, &state.lasting, &watch->signature);
    if (watch->signature != NULL)
        take_signature(watch);
    __atomic_store_n(&watches, watch, __ATOMIC_RELEASE);
}

static bool is_prepared(const struct module *module)
{
    const struct prepared *each = __atomic_load_n(&prepared, __ATOMIC_ACQUIRE);

    while (each != NULL && each->module != module)
        each = each->next;
    return each != NULL;
}

void watches_prepare(const struct module *module)
{
    if (settings.watch.size == 0 || module == NULL || is_prepared(module))
        return;
    lock_acquire(&state.preparing);
    struct prepared *done =
        is_prepared(module) ? NULL : arena_allocate(&state.lasting, sizeof *done);

    if (done != NULL) {
        elf_each_function(module_path(module), consider, module);
        describer_hang_up();
        note_matches();
        *done = (struct prepared){module, prepared};
        __atomic_store_n(&prepared, done, __ATOMIC_RELEASE);
    }
    lock_release(&state.preparing);
}

void watches_lock(void)
{
    lock_acquire(&state.lock);
}

void watches_unlock(void)
{
    lock_release(&state.lock);
}

bool watch_log(struct watch *watch)
{
    if (watch->in_trace.segment != NULL)
        return true;
    struct arena scratch = {0};
    struct trace_watch *head = arena_allocate(&scratch, offsetof(struct trace_watch, slowest));

    if (head == NULL)
        return false;
    head->segment.type = TRACE_SEGMENT_WATCH;
    head->number = watch->number;
    head->module = module_id((struct module *)watch->module);
    head->flags = watch->was_asked ? 0 : TRACE_WATCH_NOT_ASKED;
    head->address = module_address(head->module, watch->start);
    head->signature_size = watch->signature != NULL ? watch->signature->size : 0;
    watch->in_trace.least_slow = -1;
    watch->in_trace.segment = append(head, offsetof(struct trace_watch, slowest), sizeof *head,
                                     watch->signature, head->signature_size);
    arena_release(&scratch);
    return watch->in_trace.segment != NULL;
}

static bool spend(size_t size)
{
    if (state.spent + size > BUDGET)
        return false;
    state.spent += size;
    return true;
}

void *watches_append(const struct trace_segment *head, size_t head_size, size_t size)
{
    return spend(size) ? append(head, head_size, size, NULL, 0) : NULL;
}

void *watches_allocate(size_t size)
{
    return spend(size) ? arena_allocate(&state.arena, size) : NULL;
}
