// What the files behind symbols.h and code.h share.
#ifndef CPROF_SYMBOLS_BINARY_H
#define CPROF_SYMBOLS_BINARY_H

#include "analyzer/symbols/debug_info.h"
#include "analyzer/symbols/image_code.h"
#include "analyzer/symbols/symbol_table.h"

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
    struct map lone_frame_index; // by address
};

struct debug_info *debug_info_of(struct binary *binary);

#endif
