// The instructions in an ELF file, and what the loader puts in its GOT.
#ifndef CPROF_ELF_MACHINE_CODE_H
#define CPROF_ELF_MACHINE_CODE_H

#include "analyzer/elf/elf_file.h"
#include "runtime/decode/instruction.h"

// Never NULL. `file` may be, and must outlast the result.
struct machine_code *machine_code_open(struct elf_file *file);
void machine_code_close(struct machine_code *code);

bool machine_code_is_empty(const struct machine_code *code);
bool machine_code_is_x86_64(const struct machine_code *code);

// From `address` to the end of its section. Empty if there is no code there.
struct bytes machine_code_bytes(const struct machine_code *code, uint64_t address);

// Likewise, in .rodata.
struct bytes machine_code_constants(const struct machine_code *code, uint64_t address);

bool machine_code_decode(const struct machine_code *code, uint64_t address,
                         struct instruction *instruction);

// Gives the name that the loader looks up for a call or jump, or else an address in the file.
struct destination machine_code_follow(const struct machine_code *code,
                                       const struct instruction *instruction);

// Where the PLT entry that holds `address` starts; 0 if that is in no PLT.
uint64_t machine_code_plt_entry(const struct machine_code *code, uint64_t address);

// The name behind the PLT entry at `address`, or NULL.
const char *machine_code_import(const struct machine_code *code, uint64_t address);

// The resolver that chooses where the PLT entry at `address` leads, if it is in this file; or 0.
uint64_t machine_code_resolver(const struct machine_code *code, uint64_t address);

// Whether the loader looks up such a name.
bool machine_code_imports(const struct machine_code *code, bool (*is_wanted)(const char *symbol));

#endif
