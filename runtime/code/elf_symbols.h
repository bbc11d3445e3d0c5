// Lists the functions in an ELF file's symbol tables.
#ifndef CPROF_CODE_ELF_SYMBOLS_H
#define CPROF_CODE_ELF_SYMBOLS_H

#include <stddef.h>
#include <stdint.h>

typedef void function_visitor(const void *context, const char *symbol, uintptr_t address,
                              size_t size);

// A file that cannot be read, or is damaged, has none.
void elf_each_function(const char *path, function_visitor *visit, const void *context);

#endif
