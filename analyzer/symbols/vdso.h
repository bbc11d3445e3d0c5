// Names in the vDSO, which has symbols only for what it exports.
#ifndef CPROF_SYMBOLS_VDSO_H
#define CPROF_SYMBOLS_VDSO_H

#include "analyzer/symbols/binary.h"

// For a table that is read and not yet finished. Drops the plain aliases, as `clock_gettime` is
// also libc's function, and gives an entry that only jumps the code that it jumps to.
void vdso_complete_table(struct binary *binary);

#endif
