// The executable and its libraries. Any thread may call, with signals blocked.
//
// A module is one file at one address, and is never forgotten: loading it there again finds it.
#ifndef CPROF_CODE_MODULES_H
#define CPROF_CODE_MODULES_H

#include <stdbool.h>
#include <stdint.h>

enum { EXECUTABLE_ID = 1 }; // it is logged first

struct module {
    uintptr_t start, end, load_bias;
    uintptr_t first_segment_end;
    uintptr_t fixed_start, fixed_end; // its data that is read-only once it is relocated
    const uint8_t *frame_tables;
    const char *build_id;        // in its own image
    const char *descriptor_name; // "/proc/self/fd/3", if it was loaded by such a name; else NULL
    bool executable;
    uint16_t id; // 0 until it is logged
    uint64_t identity;
    struct module *next, *next_logged;
    struct trace_module
        *segment; // a private copy, for a forked child to log again; a NUL follows it
};

// From now on, what is logged is also kept in the cache, unless its directory is empty. This keeps
// the executable: call it before the trace begins, whose time the copy is no part of.
void modules_prepare(const char *cache_directory, uint64_t cache_mb);

// Logs the executable, or in a forked child all that the parent had logged.
void modules_start(void);

// What is loaded at `address` now, or NULL.
struct module *module_at(uintptr_t address);

const char *module_path(const struct module *module);

// Puts it in the cache, as logging it would.
void module_keep(const struct module *module);

// Logs the module if it is new. Returns 0 for NULL, or if it cannot be logged.
uint16_t module_id(struct module *module);

// A run-time address as the trace holds it.
uintptr_t module_address(uint16_t id, uintptr_t address);

#endif
