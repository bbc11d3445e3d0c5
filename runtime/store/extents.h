// The trace file's bytes in memory: a few large mappings that never move.
//
// Where the file cannot be mapped they are private memory, and extents_write_out copies them.
// Callers hold the store's lock. Functions return 0 or a negative error.
#ifndef CPROF_STORE_EXTENTS_H
#define CPROF_STORE_EXTENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Makes store_first_page the start of a new file. `*header` is where a forked child, which loses
// that page, can still reach this process's header.
int extents_start(char **header);

// Finds the memory for `offset`, growing the file if need be. Offsets only increase. Of the
// `*size` bytes wanted, fewer are granted at the end of an extent.
int extents_take(uint64_t offset, size_t *size, char **address);

// Passes over the bytes up to `offset`, which another process has taken and will give blocks.
int extents_skip_to(uint64_t offset);

// Adds room that takes no blocks until it is used, and then no system call on the file.
void extents_add_sparse(void);

// Unmaps most of it that is not used yet, for a program whose mlockall would otherwise fail.
void extents_shrink_sparse(void);

bool extents_are_buffered(void);

// Copies the first `length` bytes to the file, the header last.
int extents_write_out(uint64_t length);

// Copies bytes that have been taken, and are not store_first_page's own.
void extents_copy(char *destination, uint64_t offset, size_t size);

// Gives the spare room back to the disk.
void extents_trim(uint64_t length);

// Takes it again, for a process that goes on after all.
void extents_untrim(void);

// Treats the mappings as private memory from now on: they are no longer those of the file.
void extents_become_buffered(void);

// Gives the file blocks of its own for any that a copy has come to share. False if a store to the
// mappings could yet fail for want of room.
bool extents_secure(void);

// Parts the mappings from the file, which is marked as written in batches.
void extents_make_private(void);

// In a forked child, at once: it may not start recording before its parent's file is cut or reused.
void extents_leave_first_page(void);

// In a forked child: replaces the parent's file with memory that a hook, if the fork interrupted
// one, may still write to, and starts afresh. The parent's header stays until the second call.
void extents_abandon(void);
void extents_abandon_header(void);

#endif
