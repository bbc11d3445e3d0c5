// What a binary's machine code says of its calls and its hooks. The terms are those of symbols.h.
#ifndef CPROF_SYMBOLS_CALLS_H
#define CPROF_SYMBOLS_CALLS_H

#include "analyzer/symbols/symbols.h"

// The calls of an entry hook in the code under one symbol.
struct entry_hooks {
    uint64_t first; // the return address of the first, which is the function's own if it has one
    uint32_t count;
    bool were_sought;
};

// Of the code that holds `address`. There are none where it has no symbol.
struct entry_hooks binary_entry_hooks(struct binary *binary, uint64_t address);

// The function with hooks whose code is a copy of that of an inlined frame, or NULL.
const struct symbol *binary_hooked_original(struct binary *binary,
                                            const struct inline_frame *frame);

// Where the function that holds `address` starts, for code with no symbol; 0 if unknown.
uint64_t binary_code_start(struct binary *binary, uint64_t address);

// Where the PLT entry that holds `address` starts, or 0.
uint64_t binary_plt_entry(struct binary *binary, uint64_t address);

// The linked name that the PLT entry at `address` stands for, or NULL.
const char *binary_import(struct binary *binary, uint64_t address);

// The linked name in the call or jump that ends at `end`. NULL if it has none, as when it goes
// through a pointer.
const char *binary_called_name(struct binary *binary, uint64_t end);

// Whether other binaries can link to this name, be it that of an indirect function.
bool binary_has_export(struct binary *binary, const char *symbol);

// From 2.41, glibc makes every system call that can be cancelled, and so nearly every one that
// waits, in three nested helpers. Whether `address` is in one of them, named or stripped.
bool binary_is_system_call_helper(struct binary *binary, uint64_t address);

#endif
