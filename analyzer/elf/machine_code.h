// The instructions in an ELF file, and what the loader puts in its GOT.
#ifndef CPROF_ELF_MACHINE_CODE_H
#define CPROF_ELF_MACHINE_CODE_H

#include "analyzer/elf/elf_file.h"
#include "analyzer/symbols/code.h"

// Never NULL. `file` may be, and must outlast the result.
struct image_code *image_code_open(struct elf_file *file);
void image_code_close(struct image_code *code);

bool image_code_is_empty(const struct image_code *code);
bool image_code_decode(const struct image_code *code, uint64_t address,
                       struct instruction *instruction);

// Gives the name that the loader looks up for a call or jump, or else an address in the file.
struct destination image_code_follow(const struct image_code *code,
                                     const struct instruction *instruction);

// The name behind the PLT entry at `address`, or NULL.
const char *image_code_import(const struct image_code *code, uint64_t address);

// The resolver that chooses where the PLT entry at `address` leads, if it is in this file; or 0.
uint64_t image_code_resolver(const struct image_code *code, uint64_t address);

// Whether the loader looks up such a name.
bool image_code_imports(const struct image_code *code, bool (*is_wanted)(const char *symbol));

#endif
