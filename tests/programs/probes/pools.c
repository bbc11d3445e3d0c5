// Pools that report their blocks. The second argument says where their memory is from.
#include <cprof.h>
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenarios.h"

enum { SIZE = 40 << 20, THREADS = 4, ROUNDS = 20000 };

static const char *source;
static char *memory;

APART static char *grow(size_t size)
{
    static char array[SIZE];

    if (strcmp(source, "malloc") == 0)
        return USED(malloc(size));
    if (strcmp(source, "mmap") == 0)
        return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return array;
}

static void shrink(char *start, size_t size)
{
    if (strcmp(source, "malloc") == 0)
        free(start);
    else if (strcmp(source, "mmap") == 0)
        munmap(start, size);
    else
        cprof_pool_free_range(start, size);
}

APART static void first(char *block, size_t size)
{
    cprof_pool_alloc(block, size);
    USED(1);
}

APART static void second(char *block, size_t size)
{
    cprof_pool_alloc(block, size);
    USED(2);
}

// Leaves 3 blocks of `first` and one of `second`.
static void use(void)
{
    memory = memset(grow(SIZE), 1, 6 << 20);
    errno = EDOM;
    for (int i = 0; i < 10; i++)
        first(memory + 101 * i, 100);
    second(memory + (35 << 20), 5000);
    second(memory + 4096, 2 << 20);
    cprof_pool_free(memory + 4096);
    cprof_pool_free(memory);
    cprof_pool_free_range(memory + 202, 6 * 101);
    cprof_pool_move(memory + 101, memory + (20 << 20));
    cprof_pool_free(memory + 101);
    CHECK(errno == EDOM);
}

static void kept(void)
{
    use();
}

static void ended(void)
{
    use();
    shrink(memory, SIZE);
}

// From a full chunk to a small one, and then within that.
static void collected(void)
{
    char *from = grow(2000), *to = memory = grow(600);

    first(from, 1700);
    second(from + 1700, 300);
    cprof_pool_move(from + 1700, to + 300);
    free(from);
    first(to, 300);
    cprof_pool_free(to);
    cprof_pool_move(to + 300, to + 100);
    cprof_pool_free(to + 300);
}

static void misused(void)
{
    char *chunk = grow(4096), local;

    cprof_pool_free(chunk);
    cprof_pool_alloc(NULL, 10);
    cprof_pool_free(NULL);
    cprof_pool_alloc(chunk, SIZE_MAX);
    cprof_pool_alloc((void *)UINTPTR_MAX, 10);
    first(chunk, 10);
    first(chunk, 20);
    cprof_pool_free(chunk + 1);
    cprof_pool_free(&local);
    cprof_pool_free((void *)UINTPTR_MAX);
    cprof_pool_move(&local, chunk);
    cprof_pool_move(chunk, chunk);
    cprof_pool_free(chunk);
    cprof_pool_free(chunk);
    for (int i = 0; i < 100; i++)
        second(chunk + i, 1000);
    cprof_pool_move(chunk + 1, NULL);
    cprof_pool_free_range(chunk, 0);
    cprof_pool_free_range(NULL, SIZE_MAX);
    second(chunk, 1);
    cprof_pool_free_range(chunk, SIZE_MAX);
    shrink(chunk, 4096);
}

static void *churn(void *part)
{
    for (int i = 0; i < ROUNDS; i++) {
        first((char *)part + i % 50 * 16, 16);
        if (i % 50 == 49)
            cprof_pool_free_range(part, 800);
    }
    return NULL;
}

static void threads(void)
{
    pthread_t all[THREADS];

    memory = grow(THREADS * 800);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&all[i], NULL, churn, memory + i * 800) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

static void forked(void)
{
    memory = grow(4096);
    first(memory, 100);
    if (fork() == 0) {
        cprof_pool_free(memory);
        second(memory, 30);
        second(memory + 100, 40);
        cprof_pool_free(memory);
        exit(0);
    }
    wait(NULL);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    source = argv[2];
    SCENARIO(kept);
    SCENARIO(ended);
    SCENARIO(collected);
    SCENARIO(misused);
    SCENARIO(threads);
    SCENARIO(forked);
    return 2;
}
