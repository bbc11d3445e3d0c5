#include "hooks/threads.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <threads.h>

#include "hooks/next.h"
#include "runtime/probes/dynamic.h"
#include "runtime/process/slow_path.h"
#include "runtime/process/thread_watch.h"

typedef __typeof__(pthread_create) creator;

// A static libc's own name for it, which thrd_create brings in.
extern creator __pthread_create __attribute__((weak));
__attribute__((used)) static __typeof__(thrd_create) *const bring_it_in = thrd_create;

// These sanitizers wrap the function too, and may come first. A thread must then call nothing that
// they intercept until their own start routine has run.
extern void __tsan_init(void) __attribute__((weak)), __msan_init(void) __attribute__((weak));

static struct next next = {.name = "pthread_create"};

FIND_NEXT_AT_START(&next, 1)

__attribute__((noinline)) static struct thread_routine arrive(struct thread_routine *expected)
{
    struct slow_path pass;

    slow_path_mask(&pass);
    struct thread_routine routine = thread_watch_arrive(expected);

    slow_path_unmask(&pass);
    return routine;
}

// It ends in a jump, and so leaves no frame on the thread's stack.
static void *start_thread(void *expected)
{
    struct thread_routine routine = arrive(expected);

    return routine.function(routine.argument);
}

__attribute__((noinline)) static int create_watched(creator *real, pthread_t *thread,
                                                    const pthread_attr_t *attributes,
                                                    struct thread_routine routine)
{
    struct slow_path pass;

    slow_path_mask(&pass);
    struct thread_routine *expected = thread_watch_expect(routine);

    slow_path_unmask(&pass);
    if (expected == NULL)
        return real(thread, attributes, routine.function, routine.argument);
    int error = real(thread, attributes, start_thread, expected);

    if (error != 0) {
        slow_path_mask(&pass);
        thread_watch_cancel(expected);
        slow_path_unmask(&pass);
    }
    return error;
}

static int create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                  void *argument)
{
    creator *real = __pthread_create != NULL ? __pthread_create : (creator *)find_next(&next);

    if (!thread_watch_is_on() || !slow_path_is_possible() || __tsan_init != NULL ||
        __msan_init != NULL)
        return real(thread, attributes, function, argument);
    return create_watched(real, thread, attributes, (struct thread_routine){function, argument});
}

// NOLINTNEXTLINE(readability-redundant-declaration)
WEAK_WRAPPER creator pthread_create __attribute__((alias("create")));

// The loader has made most slots read-only.
static void store_in_slot(uintptr_t *slot)
{
    uintptr_t size = getauxval(AT_PAGESZ), page = (uintptr_t)slot / size * size;
    bool is_sealed = system_try_store(slot) < 0;

    if (is_sealed && SYSTEM(mprotect, page, size, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(slot, (uintptr_t)create, __ATOMIC_RELAXED);
    if (is_sealed)
        SYSTEM(mprotect, page, size, PROT_READ);
}

static struct dynamic dynamic_of(const struct dl_phdr_info *info)
{
    struct dynamic module = {info->dlpi_addr, NULL};

    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
            module.entries = (const void *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
    }
    return module;
}

// A slot that is bound lazily leads into its own module's code until then, and that lies below it.
static void rebind_table(struct dynamic module, ElfW(Sxword) tag, ElfW(Sxword) size_tag,
                         size_t first)
{
    const ElfW(Rela) *table = dynamic_table(module, tag);
    const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    size_t count = table != NULL ? dynamic_value(module, size_tag) / sizeof *table : 0;

    for (size_t i = first; i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
        uintptr_t *slot = (uintptr_t *)(module.load_bias + table[i].r_offset);

        if (symbol->st_shndx == SHN_UNDEF && string_equals(names + symbol->st_name, next.name) &&
            (*slot == (uintptr_t)next.function ||
             (tag == DT_JMPREL && *slot > module.load_bias && *slot < (uintptr_t)slot)))
            store_in_slot(slot);
    }
}

static int rebind_module(struct dl_phdr_info *info, size_t size, void *unused)
{
    struct dynamic module = dynamic_of(info);

    (void)size, (void)unused;
    if (module.entries != NULL) {
        rebind_table(module, DT_RELA, DT_RELASZ, dynamic_value(module, DT_RELACOUNT));
        rebind_table(module, DT_JMPREL, DT_PLTRELSZ, 0);
    }
    return 0;
}

// Stops at the first definition, and gives its address only if that is libc's: a sanitizer wraps
// most thread functions, but not the one that is looked for here.
static int find_bound(struct dl_phdr_info *info, size_t size, void *result)
{
    struct dynamic module = dynamic_of(info);
    uintptr_t address = module.entries != NULL ? dynamic_find(module, next.name) : 0;

    (void)size;
    if (address != 0 && dynamic_find(module, "__pthread_register_cancel") != 0)
        *(void **)result = (void *)address;
    return address != 0;
}

void threads_rebind(void)
{
    void *libcs = NULL;

    if (!thread_watch_is_on() || dl_iterate_phdr(find_bound, &libcs) == 0 || libcs == NULL)
        return;
    __atomic_store_n(&next.function, libcs, __ATOMIC_SEQ_CST);
    dl_iterate_phdr(rebind_module, NULL);
}
