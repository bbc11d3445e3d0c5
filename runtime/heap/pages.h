// Reads the process's memory while the world is stopped, without a fault, and without touching
// pages that were never used.
#ifndef CPROF_HEAP_PAGES_H
#define CPROF_HEAP_PAGES_H

#include "runtime/heap/world.h"

enum { PAGES_REMEMBERED = 1 << 16, PAGES_IN_WINDOW = 4096 };

struct pages {
    struct world *world;
    bool interrupted;  // the world has gone on, so nothing more is read
    bool only_written; // since the fork; see pages_skip_inherited
    int pagemap;
    unsigned page_bits;
    uintptr_t window_start, window_size; // in pages
    uint64_t window[PAGES_IN_WINDOW];
    uintptr_t readable[PAGES_REMEMBERED]; // page numbers, inverted to look like no address
};

// `pages` starts zeroed.
void pages_open(struct pages *pages, struct world *world);
void pages_close(struct pages *pages);

// In a forked child, before it has a block of its own.
void pages_note_fork(void);

// From now on, most pages that this child has not written are passed over: none can point to a
// block that it allocated. False if they cannot be told apart, as when this child has a living
// child of its own, or may not read /proc/self/pagemap.
bool pages_skip_inherited(struct pages *pages);

// False only if all of the range would be passed over as inherited.
bool pages_any_matter(struct pages *pages, uintptr_t start, uintptr_t end);

// The end of the first run of guard pages (MADV_GUARD_INSTALL) in the range, or 0.
uintptr_t pages_find_guard(struct pages *pages, uintptr_t start, uintptr_t end);

// Whether the page at `address` can be read, and may hold something.
bool pages_is_used(struct pages *pages, uintptr_t address);

typedef void words_reader(void *state, const uintptr_t *first, const uintptr_t *end);

// Passes on the aligned words from `start` to `end`, in pieces.
void pages_read(struct pages *pages, uintptr_t start, uintptr_t end, words_reader *reader,
                void *state);

#endif
