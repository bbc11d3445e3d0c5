// Reads memory by a pointer of the program's, which may be bad, or become so at any moment.
//
// The kernel can do that without a fault, but takes a microsecond. So memory that cannot go away is
// read directly: the executable, the main thread's live stack, the page at the stack pointer, and
// the heap of a process that has one thread. Any thread or signal handler may call these.
#ifndef CPROF_OS_SAFE_READS_H
#define CPROF_OS_SAFE_READS_H

#include <stddef.h>
#include <stdint.h>

// Once, before any read.
void safe_reads_prepare(void);

// Says that the next function will be called, without which any page may have been hidden.
void safe_reads_expect_notes(void);

// The program is about to make these pages unreadable.
void safe_reads_note_protection(uintptr_t start, size_t size);

// How many bytes from `address` can be read directly, by a thread with this stack pointer.
size_t safe_reads_room(uintptr_t address, uintptr_t sp);

// By the kernel, for up to a page. Returns how many could be read, or -1 if it will not say.
long safe_reads_copy(void *bytes, uintptr_t address, size_t size, int tid);

#endif
