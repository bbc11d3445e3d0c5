#include "hooks/wrap/lookup.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "runtime/os/system.h"
#include "runtime/probes/dynamic.h"
#include "runtime/probes/entries.h"

// A program that has libcprof.a in it exports what is referred to, and the shared libcprof then
// sees that it is not the copy in use.
extern EXPORT void cprof_hook_enter(void);
__attribute__((used)) static void (*const refer_to_hooks)(void) = cprof_hook_enter;

struct module {
    uintptr_t address; // that is looked for
    const char *name;  // NULL until it is found
    uintptr_t load_bias;
    unsigned long long unloads;
};

// The loader allocates as it searches, and more when it fails.
struct search {
    const char *name, *caller;
    void *function;
};

bool libc_is_ready(void)
{
    return environ != NULL;
}

static void *look_in(void *handle, const char *name)
{
    void *function = dlsym(handle, name);

    if (function == NULL)
        dlerror();
    return function;
}

static void search_next(void *state)
{
    struct search *search = state;

    search->function = look_in(RTLD_NEXT, search->name);
}

void *lookup_next(const char *name)
{
    struct search search = {.name = name};
    int saved_errno = errno;

    cprof_hook_work_unseen(search_next, &search);
    errno = saved_errno;
    return search.function;
}

static int match_module(struct dl_phdr_info *info, size_t size, void *state)
{
    struct module *module = state;

    (void)size;
    for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum;
         header++) {
        if (header->p_type == PT_LOAD &&
            module->address - (info->dlpi_addr + header->p_vaddr) < header->p_memsz) {
            *module =
                (struct module){module->address, info->dlpi_name, info->dlpi_addr, info->dlpi_subs};
            return true;
        }
    }
    return false;
}

static struct module module_at(uintptr_t address)
{
    struct module module = {.address = address};

    dl_iterate_phdr(match_module, &module);
    return module;
}

// Looks in a library that is loaded, and in those that it needs.
static void *look_in_library(const char *library, const char *name)
{
    void *handle = library != NULL ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : NULL;

    if (handle == NULL) {
        dlerror();
        return NULL;
    }
    void *function = look_in(handle, name);
    bool is_wrapper = function != NULL && module_at((uintptr_t)function).load_bias ==
                                              module_at((uintptr_t)look_in).load_bias;

    dlclose(handle);
    return is_wrapper ? NULL : function;
}

struct exports {
    const char *name;
    uintptr_t address;
    int count;
};

static int search_module(struct dl_phdr_info *module, size_t size, void *state)
{
    struct exports *exports = state;

    (void)size;
    for (const ElfW(Phdr) *header = module->dlpi_phdr;
         header < module->dlpi_phdr + module->dlpi_phnum; header++) {
        const ElfW(Dyn) *dynamic = (const ElfW(Dyn) *)(module->dlpi_addr + header->p_vaddr);
        uintptr_t address =
            header->p_type == PT_DYNAMIC && dynamic != _DYNAMIC
                ? dynamic_find((struct dynamic){module->dlpi_addr, dynamic}, exports->name)
                : 0;

        exports->address = address != 0 ? address : exports->address;
        exports->count += address != 0;
    }
    return 0;
}

// The definition, if exactly one module beside this one exports it; else NULL. It reads the
// modules' own symbol tables, without the lock that dlsym takes.
static void *find_only_other(const char *name)
{
    struct exports exports = {.name = name};

    dl_iterate_phdr(search_module, &exports);
    return exports.count == 1 ? (void *)exports.address : NULL;
}

static void search_for_caller(void *state)
{
    struct search *search = state;
    const char *libraries[] = {search->caller, "libstdc++.so.6", "libc++.so.1"};

    // The loader's lock, which dlopen takes, may be held by a constructor that waits for this
    // thread.
    search->function = find_only_other(search->name);
    for (size_t i = 0; search->function == NULL && i < sizeof libraries / sizeof *libraries; i++)
        search->function = look_in_library(libraries[i], search->name);
}

static _Noreturn void give_up(const char *name)
{
    const char *parts[] = {"cprof: no C++ library is loaded that has ", name, "\n"};

    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        arch_syscall(SYS_write, STDERR_FILENO, (long)parts[i], (long)strlen(parts[i]), 0, 0, 0);
    __builtin_trap();
}

void *lookup_for_caller(const char *name, uintptr_t return_address)
{
    enum { REMEMBERED = 3 };
    static THREAD_LOCAL struct answer {
        const char *name;
        uintptr_t load_bias;
        unsigned long long unloads;
        void *function;
    } answers[REMEMBERED];
    static THREAD_LOCAL unsigned asked;
    struct module caller = module_at(return_address - 1);

    for (const struct answer *answer = answers; answer < answers + REMEMBERED; answer++) {
        if (answer->name == name && answer->load_bias == caller.load_bias &&
            answer->unloads == caller.unloads)
            return answer->function;
    }
    struct search search = {.name = name, .caller = caller.name};
    int saved_errno = errno;

    cprof_hook_work_unseen(search_for_caller, &search);
    if (search.function == NULL)
        give_up(name);
    answers[asked++ % REMEMBERED] =
        (struct answer){name, caller.load_bias, caller.unloads, search.function};
    errno = saved_errno;
    return search.function;
}
