// Turns addresses in a program's binaries into names and source lines.
//
// Addresses are ELF virtual addresses. All that is returned belongs to the symbolizer, and lasts
// until it is destroyed. Strings are raw bytes from the binary: whoever prints them escapes them.
// Missing debug information is not an error. Nothing here prints, and one thread may use it.
#ifndef CPROF_SYMBOLS_H
#define CPROF_SYMBOLS_H

#include "analyzer/dwarf/source.h"
#include "analyzer/elf/identity.h"

struct symbolizer;
struct binary;

struct symbol {
    uint64_t address;      // the same for all of a function's clones and aliases, and no other's
    const char *symbol;    // as linked, without a clone's suffix
    const char *name;      // demangled, without return type, parameters or ABI tags
    const char *signature; // demangled, with parameters
    struct source_line source;
    bool imported; // a PLT slot: the function itself is in another binary
};

// `directories` are searched for binaries and debug files, before the recorded paths.
struct symbolizer *symbolizer_create(const char *const *directories, size_t count);
void symbolizer_destroy(struct symbolizer *symbolizer);

// Never NULL. One identity gives one binary, which is read once.
struct binary *symbolizer_open(struct symbolizer *symbolizer,
                               const struct binary_identity *identity);

const struct binary_status *binary_status(const struct binary *binary);

// The function that holds `address`, or NULL. Its clones and thunks give the same pointer.
const struct symbol *binary_function(struct binary *binary, uint64_t address);

// Whether `address` is in a thunk that passes each call on to its function, and holds no copy of
// it.
bool binary_is_relay(struct binary *binary, uint64_t address);

// Gives `visit` each function with hooks of which a thunk holds a copy without: once for each
// thunk.
void binary_visit_unhooked_copies(struct binary *binary,
                                  void (*visit)(void *context, const struct symbol *function),
                                  void *context);

// The function that the binary defines and exports as `symbol`, or NULL.
const struct symbol *binary_export(struct binary *binary, const char *symbol);

// The checksums of at least those source files that have been returned, if it has them.
void binary_visit_checksums(const struct binary *binary, checksum_visitor *visit, void *context);

// The demangled name of the variable that holds `address`, or NULL. `*offset` is where in it.
const char *binary_variable(struct binary *binary, uint64_t address, uint64_t *offset);

// Gives `visit` the address just past each call or tail jump to a function whose linked name
// `is_wanted`. Reads no code if the binary has no such name.
void binary_visit_calls(struct binary *binary, bool (*is_wanted)(const char *symbol),
                        void (*visit)(void *context, uint64_t return_address), void *context);

// The code at `address`, innermost first and the machine function last. Returns how many levels:
// 0 without debug information. Asking again for the same address is cheap.
size_t binary_frames(struct binary *binary, uint64_t address, const struct inline_frame **frames);

#endif
