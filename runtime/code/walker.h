// Walks a stack outward, one machine frame at a time, through signal frames: this thread's real
// one, or a copy of any process's. The `cprof` command uses this too.
//
// It asks the kernel before it reads a new page, so a strange stack ends a walk and nothing else.
// Signals must be blocked.
#ifndef CPROF_CODE_WALKER_H
#define CPROF_CODE_WALKER_H

#include "runtime/code/frame_rules.h"
#include "runtime/code/modules.h"
#include "runtime/os/arch.h"

// What is known of an instruction's address.
struct site {
    uintptr_t address;
    struct module *module;
    struct frame_rule rule;
    bool returns_from_signal;
    bool is_profiler; // in the runtime, or in a link stub
};

// `address` is inside the instruction. The result lasts until the next call.
typedef const struct site *site_finder(void *sites, uintptr_t address);

struct machine_frame {
    uintptr_t sp, end; // it occupies the stack from `sp` up to `end`
    uintptr_t return_address;
    uintptr_t function; // 0 if unknown
    bool uneven;        // its size may differ on another call
};

struct walker {
    site_finder *find_site;
    void *sites;
    // Where a makecontext function returns to: the end of its stack, though no table says so.
    uintptr_t context_exit;
    struct registers at;
    const uintptr_t *general; // the first frame's registers, by their DWARF numbers; or NULL
    uintptr_t spare;          // ARCH_DWARF_SPARE's value, or 0 if it is not known
    uintptr_t readable_page;
    const char *copy; // if not NULL, the walk reads this copy of the stack and nothing else
    uintptr_t copy_start, copy_size;
    uintptr_t beyond_copy; // an address that the walk wanted and the copy lacks, or 0
    bool interrupted;      // `at.pc` is the next instruction, not a return address
    // The frames from here on were interrupted by a signal; or they lie on a lower piece of a split
    // stack, which to the shadow stack is the same.
    bool crossed_signal;
    bool ended; // a walk that stops without this has lost its way
};

// The site in the frame that the next step leaves.
const struct site *walker_next_site(const struct walker *walker);

bool walker_step(struct walker *walker, struct machine_frame *frame);

// At a site that returns from a signal: goes to the interrupted instruction, as a step would first.
bool walker_cross_signal(struct walker *walker);

// For code without unwind tables: takes a step by searching for a known return address.
bool walker_search(struct walker *walker, uintptr_t return_address, struct machine_frame *frame);

// Takes that step again, to `end`, if the frame's return address lies just below there too.
bool walker_try_end(struct walker *walker, uintptr_t end, struct machine_frame *frame);

#endif
