// What is known of the addresses of this process's own code, for walks of its own stacks.
//
// Signals must be blocked.
#ifndef CPROF_CODE_SITE_CACHE_H
#define CPROF_CODE_SITE_CACHE_H

#include "runtime/code/walker.h"

enum { SITE_CACHE_SIZE = 128 };

// One thread's. All zeros is empty, as it must be made when a library is unloaded.
struct site_cache {
    struct site sites[SITE_CACHE_SIZE];
};

void walker_prepare(void);

// See `context_exit` in struct walker.
uintptr_t walker_context_exit(void);

struct walker walker_start(struct site_cache *cache, struct registers at);

// `address` is inside the instruction: for a call, one less than its return address.
const struct site *walker_site(struct site_cache *cache, uintptr_t address);

// Needs no signals blocked. False if the site is not in the cache, or a handler replaced it
// meanwhile.
bool walker_copy_site(const struct site_cache *cache, uintptr_t address, struct site *copy);

// The module of the call that returns to this address, or NULL.
struct module *walker_module(struct site_cache *cache, uintptr_t return_address);

#endif
