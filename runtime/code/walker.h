// Walks the real stack outward, one machine frame at a time, through signal frames.
//
// It asks the kernel before it reads a new page, so a strange stack ends a walk and nothing else.
// Signals must be blocked.
#ifndef CPROF_CODE_WALKER_H
#define CPROF_CODE_WALKER_H

#include "runtime/code/frame_rules.h"
#include "runtime/code/modules.h"
#include "runtime/os/arch.h"

enum { SITE_CACHE_SIZE = 128 };

// What is known of an instruction's address.
struct site {
    uintptr_t address;
    struct module *module;
    struct frame_rule rule;
    bool returns_from_signal;
    bool is_profiler; // in the runtime, or in a link stub
};

// One thread's. All zeros is empty, as it must be made when a library is unloaded.
struct site_cache {
    struct site sites[SITE_CACHE_SIZE];
};

struct machine_frame {
    uintptr_t sp, end; // it occupies the stack from `sp` up to `end`
    uintptr_t return_address;
    uintptr_t function; // 0 if unknown
    bool uneven;        // its size may differ on another call
};

struct walker {
    struct site_cache *cache;
    struct registers at;
    uintptr_t readable_page;
    const char *copy; // if not NULL, the walk reads this copy of the stack and nothing else
    uintptr_t copy_start, copy_size;
    bool interrupted; // `at.pc` is the next instruction, not a return address
    // The frames from here on were interrupted by a signal; or they lie on a lower piece of a split
    // stack, which to the shadow stack is the same.
    bool crossed_signal;
    bool ended; // a walk that stops without this has lost its way
};

void walker_prepare(void);

struct walker walker_start(struct site_cache *cache, struct registers at);

bool walker_step(struct walker *walker, struct machine_frame *frame);

// At a site that returns from a signal: goes to the interrupted instruction, as a step would first.
bool walker_cross_signal(struct walker *walker);

// For code without unwind tables: takes a step by searching for a known return address.
bool walker_search(struct walker *walker, uintptr_t return_address, struct machine_frame *frame);

// Takes that step again, to `end`, if the frame's return address lies just below there too.
bool walker_try_end(struct walker *walker, uintptr_t end, struct machine_frame *frame);

// `address` is inside the instruction: for a call, one less than its return address.
const struct site *walker_site(struct site_cache *cache, uintptr_t address);

// The module of the call that returns to this address, or NULL.
struct module *walker_module(struct site_cache *cache, uintptr_t return_address);

#endif
