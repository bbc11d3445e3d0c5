// A binary's machine code, and all that its DWARF says of it. The terms are those of symbols.h.
#ifndef CPROF_SYMBOLS_CODE_H
#define CPROF_SYMBOLS_CODE_H

#include <string.h>

#include "analyzer/elf/instruction.h"
#include "analyzer/symbols/symbols.h"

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

// False if there is no code at `address`, or it is not understood.
bool binary_decode(struct binary *binary, uint64_t address, struct instruction *instruction);

struct destination {
    const char *symbol; // as linked; NULL if unknown
    uint64_t address;   // 0 if unknown, or left to the loader
};

// The function that a call or jump leads to, through any PLT or GOT.
struct destination binary_destination(struct binary *binary, const struct instruction *instruction);

// In a static link, the symbol table prefers cprof's own names for the same code.
static inline bool symbol_is_entry_hook(const char *symbol)
{
    return strcmp(symbol, "__cyg_profile_func_enter") == 0 || strcmp(symbol, "__fentry__") == 0 ||
           strcmp(symbol, "cprof_hook_enter") == 0 || strcmp(symbol, "cprof_hook_fentry") == 0;
}

// Where a line's code starts, or starts again.
struct line_start {
    uint64_t address, end;
    struct source_line source;
    bool is_statement; // not known to be a stray instruction that the optimiser moved here
};

typedef void line_visitor(void *context, const struct line_start *start);

void binary_visit_lines(struct binary *binary, const struct routine *routine, line_visitor *visit,
                        void *context);

// Whether DWARF says so of the machine function at `address`.
bool binary_is_optimised(struct binary *binary, uint64_t address);

// A copy of a function that the compiler put into another.
struct inlined_copy {
    uint64_t instance; // as in struct inline_frame
    uint64_t origin;   // as from binary_origin
    uint64_t address;  // of its first instruction; 0 if none is left
    uint64_t host;     // an address in the machine function
    const char *symbol;
    struct source_line source; // of its definition
};

typedef void inlined_visitor(void *context, const struct inlined_copy *copy);

void binary_visit_inlined(struct binary *binary, inlined_visitor *visit, void *context);

// What the machine function at `address` shares with its unit's inlined copies of it; 0 if unknown.
uint64_t binary_origin(struct binary *binary, uint64_t address);

// The names of an inlined copy's function. It has no address and no source.
struct symbol binary_name_symbol(struct binary *binary, const char *symbol);

#endif
