// What the file system under a trace can promise of a store to its mapping.
//
// A store raises SIGBUS if it needs a block that cannot be had. Blocks are allocated beforehand,
// but some file systems need a new one to overwrite an old one: always, or while a copy shares it.
#ifndef CPROF_STORE_FILE_SYSTEM_H
#define CPROF_STORE_FILE_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>

enum file_system {
    FILE_SYSTEM_IN_PLACE,
    FILE_SYSTEM_NETWORK,       // another machine can remove the file, or use up its quota
    FILE_SYSTEM_MAY_SHARE,     // in place, but for blocks that a reflink or a snapshot shares
    FILE_SYSTEM_NEEDS_ROOM,    // the same, and older kernels want free room even to write in place
    FILE_SYSTEM_COPY_ON_WRITE, // never in place
};

// For a file that is still empty. Asks for it to be overwritten in place.
enum file_system file_system_prepare(int descriptor);

// As far as that can be told without a file.
enum file_system file_system_at(const char *directory);

bool file_system_shares_blocks(int descriptor);

// The bytes that are free, or UINT64_MAX if that cannot be told.
uint64_t file_system_room(int descriptor);

#endif
