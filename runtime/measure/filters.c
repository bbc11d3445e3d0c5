#include "runtime/measure/filters.h"

#include "runtime/code/code.h"
#include "runtime/code/elf_symbols.h"
#include "runtime/os/memory.h"
#include "runtime/os/patterns.h"
#include "runtime/os/system.h"
#include "runtime/settings/settings.h"

enum { INCLUDED = 1, EXCLUDED = 2, JUDGED = 4, BUCKETS = 4096, BLOCK = 256, LONGEST_START = 4096 };

// What the patterns say of a function, or, at address 0, of a whole module. A function's verdict is
// kept in the bucket of each block of addresses in which its entry hook may be.
struct verdict {
    const struct module *module;
    uintptr_t address;
    size_t size;
    unsigned matches;
    struct verdict *next;
};

static struct filters {
    struct lock lock;
    struct arena arena;
    struct verdict **buckets;
} filters;

static struct verdict **bucket_of(const struct module *module, uintptr_t address)
{
    return &filters.buckets[trace_hash_word((uintptr_t)module, address / BLOCK) % BUCKETS];
}

static void note(struct verdict wanted)
{
    uintptr_t end = wanted.address + (wanted.size < LONGEST_START ? wanted.size : LONGEST_START);

    for (uintptr_t at = wanted.address - wanted.address % BLOCK; at < end; at += BLOCK) {
        struct verdict **bucket = bucket_of(wanted.module, at);
        struct verdict *verdict = arena_allocate(&filters.arena, sizeof *verdict);

        if (verdict == NULL)
            return;
        wanted.next = *bucket;
        *verdict = wanted;
        *bucket = verdict;
    }
}

// With every alias's, and JUDGED if there is any verdict.
static unsigned matches_at(const struct module *module, uintptr_t address)
{
    unsigned matches = 0;

    for (const struct verdict *each = *bucket_of(module, address); each != NULL;
         each = each->next) {
        if (each->module == module && address - each->address < each->size)
            matches |= each->matches | JUDGED;
    }
    return matches;
}

static unsigned match(const char *name)
{
    return (patterns_match(settings.include.data, name) ? INCLUDED : 0) |
           (patterns_match(settings.exclude.data, name) ? EXCLUDED : 0);
}

static void judge_symbol(const void *context, const char *symbol, uintptr_t address, size_t size)
{
    static struct text plain, scoped;
    const struct module *module = context;

    patterns_plain_symbol(&plain, symbol);
    unsigned matches = match(plain.data);

    if (patterns_scoped_name(&scoped, plain.data))
        matches |= match(scoped.data);
    if (matches != 0)
        note((struct verdict){module, module->load_bias + address, size != 0 ? size : 1, matches,
                              NULL});
}

static void judge_module(const struct module *module)
{
    note((struct verdict){module, 0, 1, match(string_file_name(module_path(module))), NULL});
    elf_each_function(module_path(module), judge_symbol, module);
}

bool filters_hide(const struct module *module, uintptr_t address)
{
    unsigned matches = 0;

    if (settings.include.size == 0 && settings.exclude.size == 0)
        return false;
    lock_acquire(&filters.lock);
    if (filters.buckets == NULL)
        filters.buckets = arena_allocate(&filters.arena, BUCKETS * sizeof(struct verdict *));
    if (module != NULL && filters.buckets != NULL) {
        if (matches_at(module, 0) == 0)
            judge_module(module);
        matches = matches_at(module, 0) | matches_at(module, address);
        // gcc passes the PLT entry of a function that has target clones.
        matches |= matches_at(module, code_behind_plt(address));
    }
    lock_release(&filters.lock);
    return (matches & EXCLUDED) || (settings.include.size != 0 && !(matches & INCLUDED));
}

void filters_after_fork(void)
{
    if (filters.lock.state != 0) // another thread was in the middle of a change
        filters = (struct filters){0};
}
