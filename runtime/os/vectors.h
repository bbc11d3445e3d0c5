// Keeps the program's vector registers around a call of libc, which may use them. The runtime's own
// code does not.
#ifndef CPROF_OS_VECTORS_H
#define CPROF_OS_VECTORS_H

// Takes 2 KiB of stack.
void vectors_keep_around(void (*function)(void *), void *argument);

#endif
