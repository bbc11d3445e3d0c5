#include "hooks/heap/forwarding.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

EXPORT void cprof_hook_heap_linked(void);

struct next_allocator next;
struct heap_setup setup;
struct code_range loader;
bool has_leak_sanitizer;
unsigned own_tls_modules;
THREAD_LOCAL struct forwarding forwarding;
bool forwarding_is_prepared;

static bool is_in_libc(void *function)
{
    Dl_info libc, other;

    return dladdr(lookup_next("gnu_get_libc_version"), &libc) && dladdr(function, &other) &&
           libc.dli_fbase == other.dli_fbase;
}

// A program's PLT slot may stand for malloc without being one.
static const char *find_rival(void)
{
    const ElfW(Sym) *symbol = NULL;
    Dl_info first, own;

    if (!dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &first, (void **)&symbol, RTLD_DL_SYMENT) ||
        !dladdr(&setup, &own) || first.dli_fbase == own.dli_fbase || symbol == NULL ||
        symbol->st_shndx == SHN_UNDEF)
        return NULL;
    return first.dli_fname;
}

static bool is_cprofs(const char *path)
{
    static const char start[] = "/libcprof";
    size_t matched = 0;

    for (; *path != '\0' && start[matched] != '\0'; path++)
        matched = *path == start[matched] ? matched + 1 : *path == start[0];
    return start[matched] == '\0' && (*path == '.' || *path == '_');
}

// With no help from libc: a sanitizer that is still starting stands before its functions. The
// loader's code lies below its dynamic section.
static void survey_libraries(void)
{
    for (const struct link_map *map = _r_debug.r_map; map != NULL; map = map->l_next) {
        own_tls_modules += is_cprofs(map->l_name);
        if (map->l_addr == _r_debug.r_ldbase && map->l_addr != 0)
            loader = (struct code_range){map->l_addr, (uintptr_t)map->l_ld - map->l_addr};
    }
}

#define FIND_NEXT(name) next.name = lookup_next(#name);

// All at the first call. A later one may come from within dlsym, as it frees its last error, and
// dlsym cannot be entered again there.
static void find_next_allocator(void)
{
    setup.first_break = (uintptr_t)__sbrk(0);
    EACH_LIBC_FUNCTION(FIND_NEXT)
    if (lookup_next("_Znwm") != NULL) {
        EACH_NEW(FIND_NEXT, FIND_NEXT)
        EACH_DELETE(FIND_NEXT)
    }
    setup.malloc = (uintptr_t)next.malloc;
    setup.wrappers = (uintptr_t)&setup;
    setup.is_glibc = is_in_libc(next.malloc);
    setup.exit = (uintptr_t)lookup_next("exit");
    setup.rival = find_rival();
    has_leak_sanitizer = __lsan_disable != NULL && __lsan_enable != NULL && setup.rival == NULL;
    survey_libraries();
}

static void start(void)
{
    forwarding_is_prepared = true;
    cprof_hook_heap_start(&setup);
}

// There is one thread yet: to start another, libc allocates.
bool forwarding_prepare(void)
{
    static bool is_finding;

    if (is_finding)
        return false;
    if (next.free == NULL) {
        int saved_errno = errno;

        is_finding = true;
        find_next_allocator();
        is_finding = false;
        errno = saved_errno;
    }
    if (libc_is_ready())
        start();
    return true;
}

__attribute__((constructor)) void cprof_hook_heap_linked(void)
{
    if (forwarding_is_possible() &&
        !forwarding_is_prepared) // the environment may have been cleared
        start();
}
