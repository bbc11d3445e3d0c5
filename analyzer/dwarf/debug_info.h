// What a binary's DWARF says about an address. Whatever is returned lasts until it is closed.
#ifndef CPROF_DWARF_DEBUG_INFO_H
#define CPROF_DWARF_DEBUG_INFO_H

#include "analyzer/dwarf/source.h"
#include "analyzer/elf/locate.h"

// A function as the source has it. Any string may be NULL.
struct declaration {
    const char *name;
    const char *linkage_name;
    const char *symbol; // the linkage name, or else the name
    struct source_line source;
    const struct declaration *origin; // the same for all clones and inlined instances of it
    bool external;
    bool crosses_units; // it is described in another unit than its code, as under LTO
};

// Never NULL: with no file, or a damaged one, nothing is found. The arguments must outlast it.
struct debug_info *debug_info_open(struct elf_file *file, const struct path_list *directories);
void debug_info_close(struct debug_info *info);

// The machine function that holds `address`, or NULL.
const struct declaration *debug_info_function(struct debug_info *info, uint64_t address);

// The code at `address`, innermost first. None for code with lines and no function, as in assembly.
size_t debug_info_frames(struct debug_info *info, uint64_t address,
                         const struct inline_frame **frames);

// The line of such code. Unknown if the unit's .dwo file is missing: the code may then be inlined.
struct source_line debug_info_lone_line(struct debug_info *info, uint64_t address);

// Where the function that starts at `address` is defined.
struct source_line debug_info_definition(struct debug_info *info, uint64_t address);

// Each function that was compiled to code of its own. `address` is 0 if the linker left it out.
typedef void definition_visitor(void *context, const struct declaration *function,
                                uint64_t address);

void debug_info_visit_definitions(struct debug_info *info, definition_visitor *visit,
                                  void *context);

// Whether the machine function at `address` is known to be.
bool debug_info_is_optimised(struct debug_info *info, uint64_t address);

void debug_info_visit_lines(struct debug_info *info, uint64_t start, uint64_t end,
                            line_visitor *visit, void *context);
void debug_info_visit_inlined(struct debug_info *info, inlined_visitor *visit, void *context);

// Those of the units whose lines have been asked for. A file may come more than once.
void debug_info_visit_checksums(const struct debug_info *info, checksum_visitor *visit,
                                void *context);

#endif
