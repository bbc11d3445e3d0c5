// The resolver's answers about return addresses: their inlined frames, and where calls are made.
#include "analyzer/resolve/resolver.h"

#include <string.h>

uint32_t resolver_place_before(struct resolver *resolver, uint16_t module_id,
                               uint64_t return_address)
{
    struct place place = {.module = resolver_module(resolver, module_id),
                          .address = return_address - 1,
                          .sites = {NONE, NONE},
                          .in_callee = NONE};
    uint32_t *slot = map_slot(&resolver->place_index, place.module, place.address);

    if (*slot != NONE)
        return *slot;
    if (place.module != NONE)
        place.frame_count = binary_frames(resolver->modules.items[place.module].binary,
                                          place.address, &place.frames);
    return *slot = array_append(&resolver->places, place);
}

// gcc gives a static C++ function no linkage name, only its plain one.
bool frame_is_of(const struct inline_frame *frame, const struct symbol *function)
{
    if (!frame->symbol)
        return false;

    size_t length = strlen(frame->symbol), whole = strlen(function->name);

    return strcmp(frame->symbol, function->symbol) == 0 ||
           (length <= whole && strcmp(frame->symbol, function->name + whole - length) == 0 &&
            (length == whole || function->name[whole - length - 1] == ':'));
}

static const struct symbol *callee_of(struct resolver *resolver, const struct trace_record *record)
{
    uint32_t module = resolver_module(resolver, record->callee_module);

    return module == NONE ? NULL
                          : binary_function(resolver->modules.items[module].binary, record->callee);
}

// A compiler may put the call of the hook in the range of something that the callee inlines, when
// it moves an instruction of that up. The place returned is without such inner frames.
static uint32_t place_in_callee(struct resolver *resolver, uint32_t index,
                                const struct trace_record *record)
{
    struct place place = resolver->places.items[index];
    uint32_t level = 0;
    const struct symbol *callee = place.frame_count < 2 ? NULL : callee_of(resolver, record);

    while (callee && level < place.frame_count && !frame_is_of(&place.frames[level], callee))
        level++;
    if (level == 0 || level == place.frame_count)
        return index;

    uint32_t *slot = map_slot(&resolver->place_index, map_pair(level, place.module), place.address);

    if (*slot == NONE) {
        place.frames += level;
        place.frame_count -= level;
        place.sites[0] = place.sites[1] = NONE;
        *slot = array_append(&resolver->places, place);
    }
    return *slot;
}

uint32_t resolver_hook_place(struct resolver *resolver, const struct trace_record *record)
{
    if (record->flags & TRACE_RECORD_NAMED)
        return resolver_place_before(resolver, 0, 0);

    uint32_t whole = resolver_place_before(resolver, record->hook_site_module, record->hook_site);
    uint32_t index = resolver->places.items[whole].in_callee;

    if (index == NONE || resolver->places.items[whole].callee != record->callee) {
        index = place_in_callee(resolver, whole, record);
        resolver->places.items[whole].in_callee = index;
        resolver->places.items[whole].callee = record->callee;
    }

    const struct place *place = &resolver->places.items[index];

    if (place->module != NONE)
        resolver->modules.items[place->module].is_instrumented = true;
    if (place->frame_count > 1) {
        resolver->modules.items[place->module].has_inlined_hooks = true;
        *map_slot(&resolver->instrumented, place->module, place->frames[0].instance) = index;
    }
    return index;
}

uint32_t resolver_sample_place(struct resolver *resolver, const struct trace_record *record)
{
    return resolver_place_before(resolver, record->callee_module, record->callee + 1);
}

// Merged copies of an inlined call have no instance and no line. In a host without hooks, such as
// a coroutine's body, nothing else shows that the call is inlined.
static bool is_merged_into_host(struct resolver *resolver, const struct trace_record *record,
                                uint32_t hook_place)
{
    const struct place *hook = &resolver->places.items[hook_place];

    if (hook->frame_count != 1 || hook->frames[0].source.line != 0)
        return false;

    const struct inline_frame *host = &hook->frames[0];
    const struct symbol *callee = callee_of(resolver, record);

    return callee && !frame_is_of(host, callee);
}

struct origin resolver_origin(struct resolver *resolver, const struct trace_record *record,
                              uint32_t hook_place)
{
    if (record->flags & (TRACE_RECORD_SIGNAL | TRACE_RECORD_STAND_IN | TRACE_RECORD_TAIL))
        return (struct origin){NONE, 0};
    if (resolver->places.items[hook_place].frame_count > 1)
        return (struct origin){hook_place, 1};
    // An inlined call's `call_site` is that of its host, and would mislead.
    if ((record->flags & (TRACE_RECORD_INLINED | TRACE_RECORD_NAMED)) == TRACE_RECORD_INLINED ||
        record->call_site == 0 || is_merged_into_host(resolver, record, hook_place))
        return (struct origin){NONE, 0};
    return (struct origin){
        resolver_place_before(resolver, record->call_site_module, record->call_site), 0};
}
