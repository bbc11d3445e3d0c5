// The trace file as the kernel sees it: a descriptor that the program may close at any time.
//
// The descriptor is kept high, checked before each use, and reopened by name if it is lost.
// With an output pipe, it is a file that needs no room and cannot be mapped, and is never written.
// Callers hold the store's lock. Functions return 0 or a negative error.
#ifndef CPROF_STORE_FILE_H
#define CPROF_STORE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int file_create(void);

// Its name, once file_create has been tried.
const char *file_path(void);

// Whether it is a rank's, on a network file system. There another machine can remove it, or use up
// its quota, and a store to a mapping would raise SIGBUS: so it is never mapped.
bool file_is_shared(void);

// Whether a store to its mapping may come to need a new block: see file_system.h.
bool file_may_need_blocks(void);

enum file_risk { FILE_IS_SAFE, FILE_SHARES_BLOCKS, FILE_LACKS_ROOM };

// For such a file, which has `size` bytes.
enum file_risk file_assess(uint64_t size);

// See guard.h.
void file_guard(bool is_wanted);

// A new descriptor, for the caller to close. Needs no lock.
int file_duplicate(void);

// Gives these bytes blocks on the disk, so that a store to their mapping cannot fault.
int file_reserve(uint64_t offset, size_t size);

// Maps them at `*address`, or anywhere if that is NULL. `sharing` is MAP_SHARED or MAP_PRIVATE.
int file_map(uint64_t offset, size_t size, char **address, int sharing);

// Maps a page at `offset` that cannot be touched, for those who watch this process's mappings.
int file_show(uint64_t offset);

int file_write(const void *bytes, size_t size, uint64_t offset);
int file_truncate(uint64_t size);

bool file_was_deleted(void);

// Makes a new, empty file under the same name; or under a longer one, if that is taken.
int file_recreate(void);

// Removes a file that never got its header.
void file_discard(void);

// Closes the descriptor, if it is still this file's.
void file_close(void);

#endif
