// Which binary is wanted, and what came of the search for it.
#ifndef CPROF_ELF_IDENTITY_H
#define CPROF_ELF_IDENTITY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What a trace knows of a binary.
struct binary_identity {
    const char *path;
    const uint8_t *build_id;
    size_t build_id_size;
    uint64_t file_size; // with the next, used only where there is no build id; 0 if unknown
    uint64_t file_modified_ns;
};

enum binary_state {
    BINARY_FOUND,
    BINARY_MISSING,
    BINARY_REBUILT,
    BINARY_UNREADABLE,
};

struct binary_status {
    enum binary_state state; // unless it is BINARY_FOUND, look-ups find nothing
    const char *detail;      // "build id 3fa1.. is now 9c07..", "Permission denied"; or NULL
    bool has_symbols;        // a full symbol table, not just the dynamic one
    bool has_lines;
    bool unverified; // found, but with no build id and matched by size alone: worth a warning
    // The program at its path is another by now, which writes no trace unless cprof run starts it.
    bool successor_lacks_runtime;
    const char *server_problem; // a sentence on why debuginfod could not be asked, or NULL
};

#endif
