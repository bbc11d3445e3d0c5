// Ways to get memory or a lock that the wrappers cannot see, and ordinary ways that look like them.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "../harmless/filters.h"
#include "scenarios.h"

enum { MIB = 1 << 20, POOL = 32 * MIB, BOTH = PROT_READ | PROT_WRITE };

static const char *plugin_path;
static char large_bss[POOL];
void *kept;

APART static void fill(void *memory, size_t size)
{
    memset(USED(memory), 1, size);
}

APART static char *map(size_t size, int rights, int flags)
{
    char *pages = mmap(NULL, size, rights, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

    CHECK(pages != MAP_FAILED);
    return pages;
}

APART static void pool(void)
{
    for (int i = 0; i < POOL / MIB; i++)
        fill(map(MIB, BOTH, 0), MIB);
}

APART static void pool_by_sbrk(void)
{
    fill(sbrk(POOL), POOL);
}

APART static void pool_by_brk(void)
{
    char *start = sbrk(0);

    CHECK(brk(start + POOL) == 0 && sbrk(0) == start + POOL);
    fill(start, POOL);
}

APART static void pool_by_mremap(void)
{
    fill(mremap(map(MIB, BOTH, 0), MIB, POOL, MREMAP_MAYMOVE), POOL);
}

APART static void pool_in_a_reserve(void)
{
    char *start = map(1ul << 40, PROT_NONE, MAP_NORESERVE);

    CHECK(mprotect(start, POOL, BOTH) == 0);
    fill(start, POOL);
}

APART static void pool_given_back(void)
{
    char *start = map(POOL, BOTH, 0);

    memset(USED(start), 1, POOL);
    CHECK(munmap(USED(start), POOL) == 0);
}

APART static void pool_without_exit(void)
{
    pool();
    _exit(0);
}

APART static void pool_under_a_filter(void)
{
    INSTALL(by_prctl, ON(mincore, SECCOMP_RET_KILL_PROCESS), ALWAYS(SECCOMP_RET_ALLOW));
    pool();
}

APART static void pool_in_a_child(void)
{
    if (fork() == 0)
        pool();
    else
        wait(NULL);
}

APART static void pool_until_killed(void)
{
    pool();
    for (int i = 0; i < 10; i++) {
        usleep(10000);
        fill(large_bss, 1);
    }
    raise(SIGKILL);
}

static void *uses_its_stack(void *size)
{
    fill(__builtin_alloca((size_t)size), (size_t)size);
    return NULL;
}

// Their stacks are libc's unless `is_own`.
static void run_threads(int count, size_t stack_size, int is_own)
{
    pthread_t threads[count];
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    for (int i = 0; i < count; i++) {
        if (is_own)
            pthread_attr_setstack(&attributes, map(stack_size, BOTH, 0), stack_size);
        CHECK(pthread_create(threads + i, &attributes, uses_its_stack, (void *)(stack_size / 2)) ==
              0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

APART static void coroutine(void)
{
    uses_its_stack((void *)(POOL / 2ul));
}

APART static void stacks(void)
{
    ucontext_t outer, inner;

    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = map(POOL, BOTH, 0), .ss_size = POOL};
    inner.uc_link = &outer;
    makecontext(&inner, coroutine, 0);
    swapcontext(&outer, &inner);
    uses_its_stack((void *)(6ul * MIB));
    run_threads(1, 2ul * POOL, 0);
    run_threads(200, MIB / 4, 0);
    run_threads(2, POOL, 1);
    fill(map(POOL, BOTH, MAP_STACK), POOL);
}

APART static void bss_and_files(void)
{
    int file = open("data", O_RDWR | O_CREAT, 0600);

    CHECK(ftruncate(file, POOL) == 0);
    fill(large_bss, sizeof large_bss);
    fill(mmap(NULL, POOL, BOTH, MAP_PRIVATE, file, 0), POOL);
    fill(mmap(NULL, POOL, BOTH, MAP_SHARED, file, 0), POOL);
}

APART static void fragmented(void)
{
    static void *blocks[200000];
    size_t count = sizeof blocks / sizeof *blocks;

    for (size_t i = 0; i < count; i++)
        fill(blocks[i] = malloc(200), 200);
    for (size_t i = 0; i < count; i++)
        blocks[i] = realloc(blocks[i], i % 100 == 0 ? 1 : 0);
    fill(kept = malloc(POOL), POOL);
}

// The large one's place is then taken by a block of malloc's.
APART static void little_mapped(void)
{
    fill(map(MIB, BOTH, 0), MIB);
    fill(map(8ul << 30, BOTH, MAP_NORESERVE), 1);
    munmap(map(2ul * POOL, BOTH, 0), 2ul * POOL);
    fill(kept = malloc(POOL), POOL);
}

// Beside the parent's heap the mapping is small, and it is none of the child's.
APART static void small_beside_the_heap(void)
{
    fill(map(5ul * MIB, BOTH, 0), 5ul * MIB);
    kept = malloc(200ul * MIB);
    if (fork() == 0)
        kept = malloc(10);
    else
        wait(NULL);
}

static void *from_libc(const char *name)
{
    return dlsym(dlopen("libc.so.6", RTLD_NOW), name);
}

APART static void allocates_unseen(void)
{
    free(((__typeof__(malloc) *)from_libc("malloc"))(100));
}

APART static void frees_unseen(void)
{
    __typeof__(free) *unwrapped = from_libc("free");

    for (int i = 0; i < 2; i++)
        unwrapped(USED(malloc(100)));
}

static void *call(void *plugin, const char *name)
{
    CHECK(plugin != NULL);
    ((void (*)(void))dlsym(plugin, name))();
    return plugin;
}

APART static void plain(void)
{
    dlclose(call(dlopen(plugin_path, RTLD_LAZY), "work"));
}

APART static void deep(void)
{
    call(dlopen(plugin_path, RTLD_NOW | RTLD_DEEPBIND), "work");
}

APART static void deep_and_closed(void)
{
    plain();
    dlclose(call(dlopen(plugin_path, RTLD_LAZY | RTLD_DEEPBIND), "work"));
}

APART static void deep_but_idle(void)
{
    call(dlopen(plugin_path, RTLD_LAZY | RTLD_DEEPBIND), "rest");
}

APART static void apart(void)
{
    dlclose(call(dlmopen(LM_ID_NEWLM, plugin_path, RTLD_NOW), "work"));
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    plugin_path = argv[2];
    kept = USED(malloc(1000));
    free(kept);
    SCENARIO(pool);
    SCENARIO(pool_by_sbrk);
    SCENARIO(pool_by_brk);
    SCENARIO(pool_by_mremap);
    SCENARIO(pool_in_a_reserve);
    SCENARIO(pool_given_back);
    SCENARIO(pool_without_exit);
    SCENARIO(pool_under_a_filter);
    SCENARIO(pool_in_a_child);
    SCENARIO(pool_until_killed);
    SCENARIO(stacks);
    SCENARIO(bss_and_files);
    SCENARIO(fragmented);
    SCENARIO(little_mapped);
    SCENARIO(small_beside_the_heap);
    SCENARIO(allocates_unseen);
    SCENARIO(frees_unseen);
    SCENARIO(plain);
    SCENARIO(deep);
    SCENARIO(deep_and_closed);
    SCENARIO(deep_but_idle);
    SCENARIO(apart);
    return 2;
}
