#include "runtime/core/filters.h"

#include "runtime/core/settings.h"
#include "runtime/os/elf_symbols.h"
#include "runtime/os/memory.h"
#include "runtime/os/patterns.h"
#include "runtime/os/system.h"

enum { INCLUDED = 1, EXCLUDED = 2, BUCKETS = 4096 };

// What the patterns say of a function, or, at address 0, of a whole module.
struct verdict {
    const struct module *module;
    uintptr_t address;
    unsigned matches;
    struct verdict *next;
};

static struct filters {
    struct lock lock;
    struct arena arena;
    struct verdict **buckets;
} filters;

static struct verdict **find(const struct module *module, uintptr_t address)
{
    struct verdict **link = &filters.buckets[trace_hash_word((uintptr_t)module, address) % BUCKETS];

    while (*link != NULL && ((*link)->module != module || (*link)->address != address))
        link = &(*link)->next;
    return link;
}

static void note(const struct module *module, uintptr_t address, unsigned matches)
{
    struct verdict **link = find(module, address);

    if (*link == NULL && (*link = arena_allocate(&filters.arena, sizeof **link)) != NULL)
        **link = (struct verdict){module, address, 0, NULL};
    if (*link != NULL)
        (*link)->matches |= matches;
}

static unsigned match(const char *name)
{
    return (patterns_match(settings.include.data, name) ? INCLUDED : 0) |
           (patterns_match(settings.exclude.data, name) ? EXCLUDED : 0);
}

static void judge_symbol(const void *context, const char *symbol, uintptr_t address)
{
    static struct text name;
    const struct module *module = context;

    patterns_plain_symbol(&name, symbol);
    unsigned matches = match(name.data);

    if (patterns_scoped_name(&name, symbol))
        matches |= match(name.data);
    if (matches != 0)
        note(module, module->load_bias + address, matches);
}

static void judge_module(const struct module *module)
{
    static struct text path;
    const struct trace_module *segment = module->segment;

    text_cut(&path, 0);
    text_add_bytes(&path, (const char *)(segment + 1) + segment->build_id_size, segment->path_size);
    note(module, 0, match(string_file_name(path.data)));
    elf_each_function(path.data, judge_symbol, module);
}

static unsigned matches_at(const struct module *module, uintptr_t address)
{
    const struct verdict *verdict = *find(module, address);

    return verdict != NULL ? verdict->matches : 0;
}

bool filters_hide(const struct module *module, uintptr_t start)
{
    unsigned matches = 0;

    if (settings.include.size == 0 && settings.exclude.size == 0)
        return false;
    lock_acquire(&filters.lock);
    if (filters.buckets == NULL)
        filters.buckets = arena_allocate(&filters.arena, BUCKETS * sizeof(struct verdict *));
    if (module != NULL && filters.buckets != NULL) {
        if (*find(module, 0) == NULL)
            judge_module(module);
        matches = matches_at(module, 0) | matches_at(module, start);
    }
    lock_release(&filters.lock);
    return (matches & EXCLUDED) || (settings.include.size != 0 && !(matches & INCLUDED));
}

void filters_after_fork(void)
{
    if (filters.lock.state != 0) // another thread was in the middle of a change
        filters = (struct filters){0};
}
