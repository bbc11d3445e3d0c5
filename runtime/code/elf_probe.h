// Asks a few questions of an open ELF file, which is not trusted. It reads and does not map, as the
// file may be cut short meanwhile. One thread at a time may call.
#ifndef CPROF_CODE_ELF_PROBE_H
#define CPROF_CODE_ELF_PROBE_H

#include <limits.h>
#include <stdbool.h>

#include "runtime/code/build_id.h"

struct elf_contents {
    bool has_symbols;              // a full symbol table
    char debug_link[NAME_MAX + 1]; // the name of its debug file, or empty
};

// Whether it is an ELF file with this build id; or with none, if `id` is empty.
bool elf_probe_is_build(int descriptor, struct build_id id);

// Valid until the next call of this.
const struct elf_contents *elf_probe_contents(int descriptor);

#endif
