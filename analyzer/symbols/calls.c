#include "analyzer/symbols/calls.h"

#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/code.h"

static void count_hook(void *context, uint64_t end)
{
    struct entry_hooks *hooks = context;
    if (hooks->count++ == 0)
        hooks->first = end;
}

struct entry_hooks binary_entry_hooks(struct binary *binary, uint64_t address)
{
    const struct table_entry *entry = symbol_table_at(&binary->table, address);
    if (!entry || entry->imported)
        return (struct entry_hooks){0};
    if (!binary->hooks)
        binary->hooks = memory_allocate(binary->table.entries.count, sizeof *binary->hooks);
    struct entry_hooks *hooks = &binary->hooks[entry - binary->table.entries.items];
    if (!hooks->were_sought)
        entry_visit_hooks(binary, entry, count_hook, hooks);
    hooks->were_sought = true;
    return *hooks;
}

const struct symbol *binary_hooked_original(struct binary *binary, const struct inline_frame *frame)
{
    const struct table_entry *entry = NULL;
    for (int tried = 0; frame->symbol && tried < NAMESAKE_LIMIT; tried++) {
        entry = symbol_table_named(&binary->table, frame->symbol, strlen(frame->symbol), entry);
        if (!entry)
            break;
        if ((!entry->local || binary_origin(binary, entry->address) == frame->origin) &&
            binary_entry_hooks(binary, entry->address).count > 0)
            return binary_function(binary, entry->address);
    }
    return NULL;
}

uint64_t binary_plt_entry(struct binary *binary, uint64_t address)
{
    return machine_code_plt_entry(code_of(binary), address);
}

// The unwind tables have one entry for a whole PLT.
uint64_t binary_code_start(struct binary *binary, uint64_t address)
{
    return binary_plt_entry(binary, address)
               ?: unwind_index_find(&binary->unwind_index, binary->files.image, address).start;
}

// Within a static program, only an indirect function has a PLT entry. Its resolver has its name.
static const char *indirect_name(struct binary *binary, uint64_t resolver)
{
    const struct symbol_table *table = &binary->table;
    const struct table_entry *entry = resolver ? symbol_table_at(table, resolver) : NULL;
    for (; entry && entry <= &array_last(&table->entries) && entry->address == resolver; entry++) {
        if (entry->indirect)
            return entry->name;
    }
    return NULL;
}

// A function that only jumps through the GOT looks like a PLT entry, but has a symbol.
const char *binary_import(struct binary *binary, uint64_t address)
{
    const struct table_entry *entry = symbol_table_at(&binary->table, address);
    if (entry && !entry->imported)
        return NULL;
    return machine_code_import(code_of(binary), address)
               ?: indirect_name(binary, machine_code_resolver(code_of(binary), address));
}

// Bytes that only look like such an instruction do not lead to the start of a function.
const char *binary_called_name(struct binary *binary, uint64_t end)
{
    static const uint8_t sizes[] = {5, 6, 4}; // on x86-64, direct and through the GOT; on aarch64
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct instruction call;
        if (!binary_decode(binary, end - sizes[i], &call) || call.size != sizes[i])
            continue;
        const char *name = call.flow >= FLOW_CALL ? binary_destination(binary, &call).symbol : NULL;
        if (name || (call.target && (name = binary_import(binary, call.target))))
            return name;
    }
    return NULL;
}

bool binary_has_export(struct binary *binary, const char *symbol)
{
    const struct table_entry *entry = NULL;
    while ((entry = symbol_table_named(&binary->table, symbol, strlen(symbol), entry)))
        if (entry->exported)
            return true;
    return false;
}

// Where the first call in the function at `start` leads, or 0.
static uint64_t first_callee(struct binary *binary, uint64_t start)
{
    struct instruction each;

    for (uint64_t at = start;
         binary_code_start(binary, at) == start && binary_decode(binary, at, &each);
         at += each.size) {
        if (each.flow == FLOW_CALL)
            return each.target;
    }
    return 0;
}

// `pause` does nothing but call the first helper, and each helper's first call is of the next.
// `sched_setattr` came with them, and tells this glibc from an older one.
static void find_stripped_helpers(struct binary *binary)
{
    const struct symbol *pause = binary_export(binary, "pause");
    uint64_t start = pause && binary_export(binary, "sched_setattr") ? pause->address : 0;

    for (size_t index = 0; start && index < SYSTEM_CALL_HELPERS; index++)
        binary->helpers.starts[index] = start = first_callee(binary, start);
    binary->helpers.were_sought = true;
}

bool binary_is_system_call_helper(struct binary *binary, uint64_t address)
{
    static const char *const names[SYSTEM_CALL_HELPERS] = {
        "__syscall_cancel", "__internal_syscall_cancel", "__syscall_cancel_arch"};
    const struct symbol *symbol = binary_function(binary, address);

    if (!symbol && !binary->helpers.were_sought)
        find_stripped_helpers(binary);
    for (size_t index = 0; index < SYSTEM_CALL_HELPERS; index++) {
        uint64_t start = binary->helpers.starts[index];

        if (symbol ? strcmp(symbol->symbol, names[index]) == 0
                   : start && binary_code_start(binary, address) == start)
            return true;
    }
    return false;
}
