// A binary's machine code, and all that its DWARF says of it. The terms are those of symbols.h.
#ifndef CPROF_SYMBOLS_CODE_H
#define CPROF_SYMBOLS_CODE_H

#include <string.h>

#include "analyzer/symbols/symbols.h"
#include "runtime/decode/instruction.h"

// The code under one symbol: a function, a clone of one, or its cold part.
struct routine {
    uint64_t start, end;
    bool is_resolver; // of an indirect function
    bool is_thunk;
};

// Whether there is code to read: a debug file alone has none.
bool binary_has_code(struct binary *binary);

// Steps through the routines by address, leaving out cprof's own. `*position` starts at 0.
bool binary_next_routine(struct binary *binary, size_t *position, struct routine *routine);

// The one that holds `address`. False if there is none.
bool binary_routine_at(struct binary *binary, uint64_t address, struct routine *routine);

// False if there is no code at `address`, or it is not understood.
bool binary_decode(struct binary *binary, uint64_t address, struct instruction *instruction);

// The function that a call or jump leads to, through any PLT or GOT.
struct destination binary_destination(struct binary *binary, const struct instruction *instruction);

// In a static link, the symbol table prefers cprof's own names for the same code.
static inline bool symbol_is_entry_hook(const char *symbol)
{
    return strcmp(symbol, "__cyg_profile_func_enter") == 0 || strcmp(symbol, "__fentry__") == 0 ||
           strcmp(symbol, "cprof_hook_enter") == 0 || strcmp(symbol, "cprof_hook_fentry") == 0;
}

void binary_visit_lines(struct binary *binary, const struct routine *routine, line_visitor *visit,
                        void *context);

// Whether DWARF says so of the machine function at `address`.
bool binary_is_optimised(struct binary *binary, uint64_t address);

void binary_visit_inlined(struct binary *binary, inlined_visitor *visit, void *context);

// What the machine function at `address` shares with its unit's inlined copies of it; 0 if unknown.
uint64_t binary_origin(struct binary *binary, uint64_t address);

// The names of an inlined copy's function. It has no address and no source.
struct symbol binary_name_symbol(struct binary *binary, const char *symbol);

// The rest is for the other files of this folder.
struct table_entry;

struct call_search {
    bool (*is_wanted)(const void *context, const char *symbol);
    const void *context;
    bool stops_at_branch; // so that only calls which are always made count
};

// Whether the entry's code calls or jumps to a function that is wanted.
bool entry_calls(struct binary *binary, const struct table_entry *entry, struct call_search search);

// Whether it calls an entry hook.
bool entry_has_hook(struct binary *binary, const struct table_entry *entry);

// Gives `visit` the end of each instruction that names one.
void entry_visit_hooks(struct binary *binary, const struct table_entry *entry,
                       void (*visit)(void *context, uint64_t end), void *context);

#endif
