// Where DWARF says that a variable is. Only the simple expressions are understood: whatever needs
// arithmetic, a caller's frame or the load address is LOCATION_UNKNOWN.
//
// So is a constant. For a parameter that an optimiser has removed, gcc and clang both give the same
// constant whether the callers passed it, or the function assigns it at once.
#ifndef CPROF_DWARF_LOCATIONS_H
#define CPROF_DWARF_LOCATIONS_H

#include "analyzer/dwarf/entries.h"

enum location_kind {
    LOCATION_UNKNOWN,
    LOCATION_REGISTER, // in `base`
    LOCATION_LOW_BIT,  // the lowest bit of `base`
    LOCATION_MEMORY,   // at `base` + `offset`
    LOCATION_POINTED,  // at the address that is stored at `base` + `offset`
};

// Beside DWARF's numbers for registers.
enum { BASE_FRAME = -1, BASE_CALL_FRAME = -2 };

struct location_piece {
    enum location_kind kind;
    int base;
    int64_t offset;
    uint64_t size; // 0 for the whole variable
};

// A variable's first two pieces.
struct location {
    struct location_piece pieces[2];
    bool is_listed; // it is given for this address, and not for the whole function
};

// Of a variable, or a parameter, when the instruction at `address` is about to run.
struct location location_at(struct entry variable, uint64_t address);

// The register that BASE_FRAME stands for, or BASE_CALL_FRAME; BASE_FRAME if it is neither.
int location_frame_base(struct entry function);

#endif
