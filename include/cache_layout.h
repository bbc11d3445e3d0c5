// Where the cache of binaries is, and what its entries are called. The runtime and the `cprof`
// command write it, and the analyzer reads it.
#ifndef CPROF_CACHE_LAYOUT_H
#define CPROF_CACHE_LAYOUT_H

#include <stdbool.h>
#include <sys/stat.h>

#include "trace_format.h"

// By which `cprof run` tells the runtime where the cache is.
#define CACHE_VARIABLE "CPROF_CACHE"
#define CACHE_USUAL_MB 2048

// What a trace calls the module that the kernel maps into every process.
#define VDSO_PATH "[vdso]"

// An entry's name is its key and one of these.
#define CACHE_BINARY ".elf"
#define CACHE_DEBUG_FILE ".debug"
#define CACHE_UNFINISHED ".part"

enum { CACHE_KEY_BYTES = 64 };

struct cache_key {
    char text[2 * CACHE_KEY_BYTES + 1];
};

// The directory is `base` and then `rest`. The base is NULL if the user has no home.
struct cache_place {
    const char *base, *rest;
};

// From the values of XDG_CACHE_HOME and HOME, which may be NULL. A relative one does not count.
static inline struct cache_place cache_place(const char *cache_home, const char *home)
{
    if (cache_home && *cache_home == '/')
        return (struct cache_place){cache_home, "/cprof"};
    return (struct cache_place){home && *home == '/' ? home : NULL, "/.cache/cprof"};
}

static inline bool cache_is_private(const struct stat *directory, uid_t user)
{
    return S_ISDIR(directory->st_mode) && directory->st_uid == user &&
           !(directory->st_mode & (S_IRWXG | S_IRWXO));
}

static inline struct cache_key cache_key_of_build_id(const void *build_id, size_t size)
{
    const unsigned char *bytes = build_id;
    struct cache_key key = {{0}};

    for (size_t i = 0; i < size && i < CACHE_KEY_BYTES; i++) {
        key.text[2 * i] = "0123456789abcdef"[bytes[i] >> 4];
        key.text[2 * i + 1] = "0123456789abcdef"[bytes[i] & 15];
    }
    return key;
}

// For a binary with no build id: all that a trace knows of it.
static inline struct cache_key cache_key_of_file(const char *path, uint64_t size,
                                                 uint64_t modified_ns)
{
    uint64_t words[] = {TRACE_HASH_SEED, size, modified_ns};

    while (*path != '\0')
        words[0] = trace_hash_word(words[0], (unsigned char)*path++);
    return cache_key_of_build_id(words, sizeof words);
}

#endif
