// Finishes the traces of this process's children, which cannot if a signal kills them.
//
// Signals must be blocked.
#ifndef CPROF_STORE_CHILDREN_H
#define CPROF_STORE_CHILDREN_H

#include <stdint.h>

// For a child that has just been reaped. Takes no lock, and needs no trace of this process's own.
void children_note_end(uint32_t pid, uint32_t ending);

// At the first process's exit, for those of the run that were killed and that no wrapper reaped.
void children_settle_all(void);

#endif
