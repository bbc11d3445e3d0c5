// What the files behind symbols.h and code.h share.
#ifndef CPROF_SYMBOLS_BINARY_H
#define CPROF_SYMBOLS_BINARY_H

#include "analyzer/dwarf/debug_info.h"
#include "analyzer/elf/machine_code.h"
#include "analyzer/elf/symbol_table.h"
#include "analyzer/elf/unwind_index.h"
#include "analyzer/symbols/symbols.h"

enum { SYSTEM_CALL_HELPERS = 3 }; // see binary_is_system_call_helper

struct binary {
    struct arena *arena;                 // the symbolizer's
    const struct path_list *directories; // likewise
    struct binary_status status;
    struct binary_files files;
    struct elf_file *with_dwarf; // one of those, or NULL
    struct symbol_table table;
    const struct symbol **functions; // for each of the table's entries, once asked for
    struct debug_info *debug_info;   // once asked for
    struct machine_code *code;       // likewise
    ARRAY(const struct inline_frame *) lone_frames;
    struct map lone_frame_index;     // by address
    struct map relays;               // by a thunk's address: whether it is one
    struct definitions *definitions; // once asked for
    struct unwind_index unwind_index;
    struct entry_hooks *hooks; // for each of the table's entries, once asked for
    struct {
        bool were_sought;
        uint64_t starts[SYSTEM_CALL_HELPERS]; // 0 where there is none
    } helpers;
};

static inline struct debug_info *debug_info_of(struct binary *binary)
{
    if (!binary->debug_info)
        binary->debug_info = debug_info_open(binary->with_dwarf, binary->directories);
    return binary->debug_info;
}

static inline const struct machine_code *code_of(struct binary *binary)
{
    if (!binary->code)
        binary->code = machine_code_open(binary->files.image);
    return binary->code;
}

#endif
