// What code a process has where, as of the record at hand; and so what the walker needs to know of
// an address in it. All zeros is empty.
#ifndef CPROF_SAMPLER_ADDRESS_SPACE_H
#define CPROF_SAMPLER_ADDRESS_SPACE_H

#include "runtime/code/walker.h"
#include "tools/sampler/binaries.h"

// One file at one address. It lasts as long as its space, even once it is unloaded.
struct mapped_module {
    struct module module; // first, as sites and places point to it
    struct binary *binary;
    uint32_t index;                 // among its space's
    struct mapped_module *recorded; // what its process's recording has for it, or NULL
};

struct mapped_module *mapped_module_new(struct binary *binary, uintptr_t load_bias,
                                        bool is_executable);
void mapped_module_free(struct mapped_module *module);

struct code_range {
    uintptr_t start, end;
    struct mapped_module *module;
    uint64_t inode;
    uintptr_t file_start; // where the file's first byte would be
};

struct address_space {
    ARRAY(struct mapped_module *) modules;
    ARRAY(struct code_range) code;
    uint64_t version;            // differs between any two states of any spaces that have code
    bool has_code;               // even if its file could not be read
    struct code_range last_file; // the latest mapping of a file's start, which a loader makes first

    // The profiler's own code, as its runtime tells.
    ARRAY(struct code_range) stubs;
    uintptr_t runtime_start, runtime_end, context_exit;
};

// A mapping replaces whatever was there.
void space_map(struct address_space *space, uint32_t tid, const struct perf_mapping *mapping);

void space_note_runtime(struct address_space *space, uintptr_t start, uintptr_t end,
                        uintptr_t context_exit);
void space_note_stubs(struct address_space *space, uintptr_t start, uintptr_t end);
bool space_is_runtime(const struct address_space *space, uintptr_t address);
bool space_has_stub_at(const struct address_space *space, uintptr_t address);

// The executable's module; NULL if it has none yet, or that could not be read.
struct mapped_module *space_program(const struct address_space *space);

// For a forked child. `copy` is empty.
void space_copy(struct address_space *copy, const struct address_space *space);

// Leaves it empty.
void space_free(struct address_space *space);

// `stack` holds `size` bytes from the stack pointer up.
struct walker space_start_walk(struct address_space *space, struct registers at, const char *stack,
                               size_t size);

static inline const struct mapped_module *mapped_module_of(const struct module *module)
{
    return (const struct mapped_module *)module;
}

#endif
