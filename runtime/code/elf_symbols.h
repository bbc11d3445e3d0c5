// Lists the functions in an ELF file's symbol tables, and finds its sections.
#ifndef CPROF_CODE_ELF_SYMBOLS_H
#define CPROF_CODE_ELF_SYMBOLS_H

#include <stddef.h>
#include <stdint.h>

typedef void function_visitor(const void *context, const char *symbol, uintptr_t address,
                              size_t size);

// A file that cannot be read, or is damaged, has none.
void elf_each_function(const char *path, function_visitor *visit, const void *context);

struct elf_section {
    uintptr_t address; // before the load bias
    size_t size;
};

// One that is loaded. All zeros if there is none.
struct elf_section elf_find_section(const char *path, const char *name);

#endif
