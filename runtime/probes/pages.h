// Reads the process's memory while the world is stopped, without a fault, and without touching
// pages that were never used.
#ifndef CPROF_PROBES_PAGES_H
#define CPROF_PROBES_PAGES_H

#include "runtime/probes/world.h"

enum { PAGES_SMALLEST = 4096, PAGES_REMEMBERED = 1 << 16, PAGES_IN_WINDOW = 4096 };

struct pages {
    struct world *world;
    bool interrupted; // the world has gone on, so nothing more is read
    int pagemap;
    unsigned page_bits;
    uintptr_t window_start, window_size; // in pages
    uint64_t window[PAGES_IN_WINDOW];
    uintptr_t readable[PAGES_REMEMBERED]; // page numbers, inverted to look like no address
};

// `pages` starts zeroed.
void pages_open(struct pages *pages, struct world *world);
void pages_close(struct pages *pages);

// Whether the page at `address` can be read, and may hold something.
bool pages_is_used(struct pages *pages, uintptr_t address);

typedef void words_reader(void *state, const uintptr_t *first, const uintptr_t *end);

// Passes on the aligned words from `start` to `end`, in pieces.
void pages_read(struct pages *pages, uintptr_t start, uintptr_t end, words_reader *reader,
                void *state);

#endif
