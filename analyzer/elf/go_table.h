// The table of functions that a Go program's runtime needs, and which stripping therefore leaves.
#ifndef CPROF_ELF_GO_TABLE_H
#define CPROF_ELF_GO_TABLE_H

#include "analyzer/elf/elf_file.h"

bool elf_file_is_go(const struct elf_file *file);

typedef void go_function_visitor(void *context, const char *name, uint64_t address, uint64_t size);

// False if the file has no table in the layout of Go 1.18 or later. Names point into the file.
bool go_table_visit(struct elf_file *file, go_function_visitor *visit, void *context);

#endif
