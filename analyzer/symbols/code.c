#include "analyzer/symbols/code.h"

#include "analyzer/elf/demangle.h"
#include "analyzer/symbols/binary.h"

bool binary_has_code(struct binary *binary)
{
    return !machine_code_is_empty(code_of(binary));
}

// Symbols that overlap give their shared bytes to the later one, so no code is read twice.
bool binary_next_routine(struct binary *binary, size_t *position, struct routine *routine)
{
    const struct symbol_table *table = &binary->table;
    const struct table_entry *entries = table->entries.items;
    while (*position < table->entries.count) {
        const struct table_entry *first = &entries[*position];
        *routine = (struct routine){.start = first->address, .is_thunk = first->is_thunk};
        uint64_t size = 0;
        for (; *position < table->entries.count && entries[*position].address == first->address;
             ++*position) {
            size = entries[*position].size > size ? entries[*position].size : size;
            routine->is_resolver |= entries[*position].indirect;
        }
        uint64_t next = *position < table->entries.count ? entries[*position].address : UINT64_MAX;
        routine->end = size < next - routine->start ? routine->start + size : next;
        if (!first->imported &&
            (routine->start < table->runtime_start || routine->start >= table->runtime_end))
            return true;
    }
    return false;
}

bool binary_routine_at(struct binary *binary, uint64_t address, struct routine *routine)
{
    const struct table_entry *entry = symbol_table_at(&binary->table, address);
    size_t position = entry ? (size_t)(entry - binary->table.entries.items) : SIZE_MAX;
    return binary_next_routine(binary, &position, routine) && address >= routine->start &&
           address < routine->end;
}

bool binary_decode(struct binary *binary, uint64_t address, struct instruction *instruction)
{
    return machine_code_decode(code_of(binary), address, instruction);
}

struct destination binary_destination(struct binary *binary, const struct instruction *instruction)
{
    struct destination found = machine_code_follow(code_of(binary), instruction);
    if (!found.address)
        return found;
    const struct table_entry *entry = symbol_table_at(&binary->table, found.address);
    if (entry && !entry->imported)
        return (struct destination){entry->address == found.address ? entry->name : NULL,
                                    found.address};
    const char *imported = machine_code_import(code_of(binary), found.address);
    return imported ? (struct destination){imported, 0} : found;
}

// The large code model loads a function's address, its distance from the GOT, or its slot's.
static bool mentions(struct binary *binary, const struct instruction *instruction,
                     const struct call_search *search)
{
    uint64_t in_got = binary->table.got + instruction->constant;
    const struct instruction readings[] = {
        *instruction, {.target = instruction->constant}, {.target = in_got}, {.slot = in_got}};
    for (size_t i = 0; i < (instruction->constant ? COUNT_OF(readings) : 1); i++) {
        struct destination destination = binary_destination(binary, &readings[i]);
        if (destination.symbol && search->is_wanted(search->context, destination.symbol))
            return true;
    }
    return false;
}

// The end of the first such call from `from` on, or 0.
static uint64_t find_call(struct binary *binary, const struct table_entry *entry,
                          struct call_search search, uint64_t from)
{
    struct instruction each;
    for (uint64_t at = from; at - entry->address < entry->size && binary_decode(binary, at, &each);
         at += each.size) {
        bool is_inner = each.flow != FLOW_CALL && each.target - entry->address < entry->size;
        if (!is_inner && mentions(binary, &each, &search))
            return at + each.size;
        if (search.stops_at_branch && each.flow > FLOW_CALL)
            break;
    }
    return 0;
}

bool entry_calls(struct binary *binary, const struct table_entry *entry, struct call_search search)
{
    return find_call(binary, entry, search, entry->address) != 0;
}

static bool is_entry_hook(const void *context, const char *symbol)
{
    (void)context;
    return symbol_is_entry_hook(symbol);
}

bool entry_has_hook(struct binary *binary, const struct table_entry *entry)
{
    return entry_calls(binary, entry, (struct call_search){.is_wanted = is_entry_hook});
}

void entry_visit_hooks(struct binary *binary, const struct table_entry *entry,
                       void (*visit)(void *context, uint64_t end), void *context)
{
    struct call_search search = {.is_wanted = is_entry_hook};
    for (uint64_t at = entry->address; (at = find_call(binary, entry, search, at));)
        visit(context, at);
}

// An alias may be the wanted name: MPI_Send for PMPI_Send.
void binary_visit_calls(struct binary *binary, bool (*is_wanted)(const char *symbol),
                        void (*visit)(void *context, uint64_t return_address), void *context)
{
    struct map wanted = {0};
    array_each(entry, &binary->table.entries) {
        if (is_wanted(entry->name))
            *map_slot(&wanted, entry->address, 0) = 0;
    }
    bool has_name = wanted.count > 0 || machine_code_imports(code_of(binary), is_wanted);
    struct routine routine;
    for (size_t position = 0; has_name && binary_next_routine(binary, &position, &routine);) {
        struct instruction each;
        for (uint64_t at = routine.start; at < routine.end && binary_decode(binary, at, &each);) {
            at += each.size;
            if (!each.slot &&
                (!each.target || (each.flow != FLOW_CALL &&
                                  each.target - routine.start < routine.end - routine.start)))
                continue;
            struct destination callee = binary_destination(binary, &each);
            if (callee.address ? map_find(&wanted, callee.address, 0) != MAP_ABSENT
                               : callee.symbol && is_wanted(callee.symbol))
                visit(context, at);
        }
    }
    map_free(&wanted);
}

void binary_visit_lines(struct binary *binary, const struct routine *routine, line_visitor *visit,
                        void *context)
{
    debug_info_visit_lines(debug_info_of(binary), routine->start, routine->end, visit, context);
}

bool binary_is_optimised(struct binary *binary, uint64_t address)
{
    return debug_info_is_optimised(debug_info_of(binary), address);
}

void binary_visit_inlined(struct binary *binary, inlined_visitor *visit, void *context)
{
    debug_info_visit_inlined(debug_info_of(binary), visit, context);
}

uint64_t binary_origin(struct binary *binary, uint64_t address)
{
    const struct declaration *function = debug_info_function(debug_info_of(binary), address);
    return function ? (uintptr_t)function->origin : 0;
}

struct symbol binary_name_symbol(struct binary *binary, const char *symbol)
{
    struct readable_name readable = demangle(binary->arena, symbol);
    return (struct symbol){
        .symbol = symbol, .name = readable.name, .signature = readable.signature};
}
