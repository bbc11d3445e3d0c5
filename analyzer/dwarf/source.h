// What DWARF says of the source of a binary's code.
#ifndef CPROF_DWARF_SOURCE_H
#define CPROF_DWARF_SOURCE_H

#include <stdbool.h>
#include <stdint.h>

struct source_line {
    const char *file; // NULL if unknown; absolute where the compiler recorded its directory
    uint32_t line;
};

// `md5` is that of the file's bytes as the compiler read them, in hexadecimal.
typedef void checksum_visitor(void *context, const char *file, const char *md5);

// One level of the code at an address: an inlined instance, or the machine function that holds it.
struct inline_frame {
    uint64_t instance;         // identifies this instance, or machine function, within the binary
    const char *symbol;        // its linkage name, else its plain name; may be NULL
    struct source_line source; // the innermost: the address's line. Others: where they call inward
    uint64_t origin;           // as in struct inlined_copy; 0 if unknown
    const struct declaration *function; // NULL if unknown
};

// Where a line's code starts, or starts again.
struct line_start {
    uint64_t address, end;
    struct source_line source;
    bool is_statement; // not known to be a stray instruction that the optimiser moved here
};

typedef void line_visitor(void *context, const struct line_start *start);

// A copy of a function that the compiler put into another.
struct inlined_copy {
    uint64_t instance; // as in struct inline_frame
    uint64_t origin;   // the same for all copies of the function in one unit
    uint64_t address;  // of its first instruction; 0 if none is left
    uint64_t host;     // an address in the machine function
    const char *symbol;
    struct source_line source; // of its definition
};

typedef void inlined_visitor(void *context, const struct inlined_copy *copy);

#endif
