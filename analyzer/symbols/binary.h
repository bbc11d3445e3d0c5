// What the files behind symbols.h and code.h share.
#ifndef CPROF_SYMBOLS_BINARY_H
#define CPROF_SYMBOLS_BINARY_H

#include "analyzer/dwarf/debug_info.h"
#include "analyzer/elf/machine_code.h"
#include "analyzer/elf/symbol_table.h"

struct binary {
    struct arena *arena;                 // the symbolizer's
    const struct path_list *directories; // likewise
    struct binary_status status;
    struct binary_files files;
    struct symbol_table table;
    const struct symbol **functions; // for each of the table's entries, once asked for
    struct debug_info *debug_info;   // once asked for
    struct image_code *code;         // likewise
    ARRAY(const struct inline_frame *) lone_frames;
    struct map lone_frame_index;     // by address
    struct map relays;               // by a thunk's address: whether it is one
    struct definitions *definitions; // once asked for
};

struct debug_info *debug_info_of(struct binary *binary);
const struct image_code *code_of(struct binary *binary);

struct call_search {
    bool (*is_wanted)(const void *context, const char *symbol);
    const void *context;
    bool stops_at_branch; // so that only calls which are always made count
};

// Whether the entry's code calls or jumps to a function that is wanted.
bool entry_calls(struct binary *binary, const struct table_entry *entry, struct call_search search);

// Whether it calls an entry hook.
bool entry_has_hook(struct binary *binary, const struct table_entry *entry);

#endif
