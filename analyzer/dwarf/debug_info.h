// What a binary's DWARF says about an address. Whatever is returned lasts until it is closed.
#ifndef CPROF_DWARF_DEBUG_INFO_H
#define CPROF_DWARF_DEBUG_INFO_H

#include "analyzer/dwarf/declarations.h"
#include "analyzer/elf/locate.h"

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

// Each function that is inlined into the machine function at `address`, outer ones first.
void debug_info_visit_inlined_at(struct debug_info *info, uint64_t address,
                                 definition_visitor *visit, void *context);

// Whether the machine function at `address` is known to be.
bool debug_info_is_optimised(struct debug_info *info, uint64_t address);

void debug_info_visit_lines(struct debug_info *info, uint64_t start, uint64_t end,
                            line_visitor *visit, void *context);
void debug_info_visit_inlined(struct debug_info *info, inlined_visitor *visit, void *context);

// Those of the units whose lines have been asked for. A file may come more than once.
void debug_info_visit_checksums(const struct debug_info *info, checksum_visitor *visit,
                                void *context);

#endif
