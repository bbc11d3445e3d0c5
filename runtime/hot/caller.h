// Where the program was when it called a wrapper or a function of cprof.h.
#ifndef CPROF_HOT_CALLER_H
#define CPROF_HOT_CALLER_H

#include <stdint.h>

struct caller {
    uintptr_t return_address, sp, fp;
};

// Only in the very function that the program called, which then must not be inlined.
#define CALLER()                                                                                   \
    ((struct caller){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(),     \
                     *(const uintptr_t *)__builtin_frame_address(0)})

#endif
