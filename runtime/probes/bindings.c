// The loader's list is in the order in which symbols are searched for. A call that is bound to the
// wrappers, or to a module ahead of them, is taken to reach them. One that is bound lazily and has
// never been made still leads into its own module.
#include "runtime/probes/bindings.h"

#include "runtime/hot/epoch.h"
#include "runtime/os/clock.h"
#include "runtime/os/system.h"
#include "runtime/probes/dynamic.h"

#if defined(__x86_64__)
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT };
#else
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT };
#endif

// How long to rest after a look, which then costs about a thousandth of the time.
enum { REST_MICROSECONDS = 5000, REST_FOR_MODULE = 1000, REST_FOR_RELOCATION = 10 };

// glibc's r_debug_extended. `next` is there from version 2.
struct link_namespace {
    struct r_debug base;
    const struct link_namespace *next;
};

// A look at one module.
struct look {
    struct bindings *bindings;
    struct module *module;
    struct dynamic dynamic;
    const uintptr_t *first_unbound, *last_unbound; // slots
    const uintptr_t *wrapped;                      // one that is bound to the wrappers
    bool imports_malloc;
};

static struct dynamic dynamic_of(const struct link_map *map)
{
    return (struct dynamic){map->l_addr, map->l_ld};
}

// An entry of a load that fails may be freed at any moment.
#define EACH_MAP(map, first)                                                                       \
    for (const struct link_map *map = (first);                                                     \
         map != NULL && system_is_readable((uintptr_t)&map->l_next); map = map->l_next)

// NULL until it is wholly loaded.
static struct module *module_of(const struct link_map *map)
{
    return module_at((uintptr_t)map->l_ld);
}

static bool contains(const struct module *module, uintptr_t address)
{
    return module != NULL && address >= module->start && address < module->end;
}

static bool is_libc(const struct link_map *map)
{
    return dynamic_find(dynamic_of(map), "gnu_get_libc_version") != 0;
}

static bool reaches_wrappers(const struct bindings *bindings, uintptr_t target)
{
    EACH_MAP(map, _r_debug.r_map)
    {
        const struct module *module = module_of(map);

        if (contains(module, target) || contains(module, bindings->wrappers))
            return contains(module, target);
    }
    return true;
}

static void note(const struct look *look, enum trace_unseen_cause cause, const char *name)
{
    unseen_note((struct unseen){look->bindings->probe, cause, look->module, name, 0});
}

static void check_wrapped(struct look *look, const char *name, const uintptr_t *slot)
{
    uintptr_t target = __atomic_load_n(slot, __ATOMIC_RELAXED);
    bool is_own = contains(look->module, target);

    look->imports_malloc |= name == look->bindings->wrapped[0];
    if (target == 0)
        return;
    if (is_own && target != dynamic_find(look->dynamic, name)) {
        if (look->first_unbound == NULL || slot < look->first_unbound)
            look->first_unbound = slot;
        if (look->last_unbound == NULL || slot > look->last_unbound)
            look->last_unbound = slot;
    } else if (reaches_wrappers(look->bindings, target)) {
        look->wrapped = slot;
    } else {
        note(look, is_own ? TRACE_UNSEEN_COPY : TRACE_UNSEEN_BINDING, name);
    }
}

static void check_slot(struct look *look, const ElfW(Sym) * symbol, const char *symbol_name,
                       const uintptr_t *slot)
{
    const char *name = name_among(symbol_name, look->bindings->wrapped);

    if (name != NULL) {
        check_wrapped(look, name, slot);
        return;
    }
    name = name_among(symbol_name, look->bindings->unwrapped);
    // A weak reference only asks whether there is such an allocator.
    if (name != NULL && symbol->st_shndx == SHN_UNDEF &&
        (ELF64_ST_BIND(symbol->st_info) != STB_WEAK ||
         (*slot != 0 && !contains(look->module, *slot))))
        note(look, TRACE_UNSEEN_UNWRAPPED, name);
}

static void check_table(struct look *look, ElfW(Sxword) tag, ElfW(Sxword) size_tag, size_t first)
{
    const ElfW(Rela) *table = dynamic_table(look->dynamic, tag);
    const ElfW(Sym) *symbols = dynamic_table(look->dynamic, DT_SYMTAB);
    const char *names = dynamic_table(look->dynamic, DT_STRTAB);
    size_t count = table != NULL ? dynamic_value(look->dynamic, size_tag) / sizeof *table : 0;

    for (size_t i = first; i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
        uint32_t type = ELF64_R_TYPE(table[i].r_info);

        if (type == CALL_SLOT || type == ADDRESS_SLOT)
            check_slot(look, symbol, names + symbol->st_name,
                       (const uintptr_t *)(look->dynamic.load_bias + table[i].r_offset));
        look->bindings->work += REST_FOR_RELOCATION;
    }
}

static uint64_t hash_slots(const struct checked *checked)
{
    return trace_hash(0, checked->first, (uintptr_t)checked->end - (uintptr_t)checked->first);
}

static void remember(struct checked *checked, const struct look *look)
{
    const uintptr_t *first = look->wrapped != NULL ? look->wrapped : look->first_unbound;
    const uintptr_t *last = look->wrapped != NULL ? look->wrapped : look->last_unbound;

    *checked = (struct checked){look->module, first, last != NULL ? last + 1 : NULL, 0};
    checked->hash = hash_slots(checked);
}

static void check_module(struct bindings *bindings, const struct link_map *map,
                         struct module *module)
{
    struct checked *checked = &bindings->checked[module->identity % BINDINGS_REMEMBERED];
    struct look look = {bindings, module, .dynamic = dynamic_of(map)};
    const char *first = bindings->wrapped[0];

    bindings->work += REST_FOR_MODULE;
    if ((checked->module == module && checked->hash == hash_slots(checked)) ||
        contains(module, bindings->wrappers) || contains(module, bindings->allocator))
        return;
    bool is_ahead = reaches_wrappers(bindings, module->start);
    bool has_malloc = bindings->allocator != 0 && dynamic_find(look.dynamic, first) != 0;

    if (is_ahead && (has_malloc || is_libc(map)))
        note(&look, TRACE_UNSEEN_RIVAL, first);
    if (!is_libc(map)) {
        check_table(&look, DT_RELA, DT_RELASZ, dynamic_value(look.dynamic, DT_RELACOUNT));
        check_table(&look, DT_JMPREL, DT_PLTRELSZ, 0);
        if (has_malloc && !look.imports_malloc) // as with -Bsymbolic
            note(&look, TRACE_UNSEEN_COPY, first);
    }
    remember(checked, &look);
}

static void check_modules(struct bindings *bindings, const struct link_map *first)
{
    EACH_MAP(map, first)
    {
        struct module *module = module_of(map);

        if (module != NULL)
            check_module(bindings, map, module);
    }
}

// Each has a libc, and so a heap, of its own. Those of LD_AUDIT are no part of the program.
static void check_namespaces(struct bindings *bindings)
{
    const struct link_namespace *space =
        (const struct link_namespace *)dynamic_value(dynamic_of(_r_debug.r_map), DT_DEBUG);

    if (space == NULL || space->base.r_version < 2)
        return;
    while ((space = __atomic_load_n(&space->next, __ATOMIC_ACQUIRE)) != NULL) {
        const struct link_map *map = space->base.r_map;
        bool is_there = map != NULL && system_is_readable((uintptr_t)&map->l_ld);
        struct look look = {.bindings = bindings, .module = is_there ? module_of(map) : NULL};

        if (look.module == NULL || dynamic_find(dynamic_of(map), "la_version") != 0)
            continue;
        if (bindings->allocator != 0)
            note(&look, TRACE_UNSEEN_NAMESPACE, NULL);
        else
            check_modules(bindings, map);
    }
}

void bindings_review(struct bindings *bindings)
{
    uint64_t unload_count = __atomic_load_n(&unloads.count, __ATOMIC_SEQ_CST);

    if (__atomic_exchange_n(&bindings->is_busy, true, __ATOMIC_ACQUIRE))
        return;
    bindings->work = REST_MICROSECONDS;
    if (unloads_begin_reading(&unload_count)) {
        check_modules(bindings, _r_debug.r_map);
        check_namespaces(bindings);
    }
    unloads_end_reading();
    bindings->due_ticks = clock_now() + clock_ticks_in(bindings->work);
    __atomic_store_n(&bindings->is_busy, false, __ATOMIC_RELEASE);
}

void bindings_refresh(struct bindings *bindings)
{
    if (clock_now() >= __atomic_load_n(&bindings->due_ticks, __ATOMIC_RELAXED))
        bindings_review(bindings);
}

void bindings_start(struct bindings *bindings, bool forked)
{
    if (bindings->is_busy) // another thread of the parent was
        memset(bindings->checked, 0, sizeof bindings->checked);
    bindings->is_busy = false;
    if (!forked)
        bindings_review(bindings);
}
