// Allocations whose counts and sizes tests/probes/test_heap.py knows.
#define _GNU_SOURCE
#include <cprof.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenarios.h"

void *kept[1000];

#define ALLOCATOR(name, request)                                                                   \
    APART static void *name(size_t size)                                                           \
    {                                                                                              \
        return USED(request);                                                                      \
    }

ALLOCATOR(by_malloc, malloc(size))
ALLOCATOR(by_calloc, calloc(size, 3))
ALLOCATOR(by_memalign, memalign(256, size))
ALLOCATOR(by_aligned_alloc, aligned_alloc(64, size))
ALLOCATOR(by_valloc, valloc(size))
ALLOCATOR(by_strdup, strdup(USED(&"0123456789"[10 - size + 1])))
ALLOCATOR(first, malloc(size))
ALLOCATOR(second, malloc(size))
ALLOCATOR(third, malloc(size))

APART static void *by_posix_memalign(size_t size)
{
    void *block = NULL;

    CHECK(posix_memalign(&block, 128, size) == 0 && (uintptr_t)USED(block) % 128 == 0);
    return block;
}

APART static void *by_realloc(void *old, size_t size)
{
    return USED(realloc(old, size));
}

APART static void *by_reallocarray(void *old, size_t count, size_t size)
{
    return USED(reallocarray(old, count, size));
}

APART static void family(void)
{
    for (int i = 0; i < 100; i++)
        free(by_malloc(i));
    kept[0] = by_malloc(1023);
    kept[1] = by_malloc(1024);
    kept[2] = by_malloc(5 << 20);
    kept[3] = by_calloc(100);
    kept[4] = by_memalign(70);
    kept[5] = by_aligned_alloc(640);
    kept[6] = by_valloc(5000);
    kept[7] = by_posix_memalign(90);
    kept[8] = by_strdup(8);
    kept[9] = by_realloc(by_realloc(by_realloc(NULL, 10), 100000), 50);
    kept[10] = by_reallocarray(by_calloc(4), 20, 7);
    free(by_posix_memalign(3000));
    free(by_realloc(by_memalign(8), 0));
    free(USED(NULL));
}

APART static void failures(void)
{
    size_t huge = USED(SIZE_MAX / 2);
    void *block = kept[0] = first(40);

    CHECK(by_malloc(huge) == NULL && errno == ENOMEM);
    CHECK(by_calloc(huge) == NULL && by_realloc(block, huge) == NULL);
    errno = 0;
    CHECK(by_reallocarray(block, huge, 4) == NULL && errno == ENOMEM);
    CHECK(posix_memalign(&block, USED(3), 8) == EINVAL && block == kept[0]);
    errno = EDOM;
    free(by_realloc(second(10), 20));
    CHECK(errno == EDOM);
}

APART static void peak(void)
{
    void *early = first(300000), *middle = second(100000);

    free(early);
    kept[0] = third(250000);
    kept[1] = first(70000); // the peak
    free(middle);
    kept[2] = third(90000);
}

APART static void killed(void)
{
    peak();
    kill(getpid(), SIGKILL);
}

APART static void paused(void)
{
    void *counted = first(100), *resized = first(1000);

    cprof_pause();
    void **unseen = kept[0] = second(sizeof *unseen), *spare = second(20);

    free(counted);
    kept[1] = by_realloc(resized, 2000);
    cprof_resume();
    free(spare);
    *unseen = third(30);
}

APART static void snapshots(void)
{
    void *early = first(1000);

    kept[0] = first(7);
    cprof_snapshot("before");
    free(early);
    kept[1] = second(300);
    free(second(50));
    cprof_snapshot("after");
    kept[2] = third(5);
}

// Until it has had snapshots taken at intervals.
APART static void grows(void)
{
    for (int i = 0; i < 1000 && access("trace.bin.snapshot-3", F_OK) != 0; i++) {
        kept[i] = first(100);
        usleep(5000);
    }
}

static void fork_by(pid_t (*forker)(void))
{
    void **inherited = kept[0] = first(sizeof *inherited), *dropped = first(5000);
    int status;

    if (forker() == 0) {
        free(dropped);
        *inherited = second(70);
        free(second(1000));
        exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
    kept[1] = dropped;
}

UNSEEN static pid_t raw_fork(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

APART static void forked(void)
{
    fork_by(fork);
}

APART static void forked_without_handlers(void)
{
    fork_by(raw_fork);
}

// Each process frees a block of the first one's.
APART static void many_generations(void)
{
    for (int i = 0; i < 70; i++)
        kept[i] = first(100);
    for (int i = 0; i < 70; i++) {
        int status;

        if (fork() != 0) {
            CHECK(wait(&status) > 0 && status == 0);
            _exit(0);
        }
        kept[100] = second(1);
        free(kept[i]);
    }
}

enum { WORKERS = 4, EXCHANGES = 100000, SHARED = 64, PIECE = 48, SPIKE = 1000000 };

static pthread_barrier_t barrier;

static void exchange(unsigned seed)
{
    for (int i = 0; i < EXCHANGES; i++)
        free(__atomic_exchange_n(&kept[rand_r(&seed) % SHARED], first(PIECE), __ATOMIC_ACQ_REL));
}

// At the peak, all hold a spike and none is between an allocation and its free.
static void *worker(void *seed)
{
    exchange((unsigned)(uintptr_t)seed);
    pthread_barrier_wait(&barrier);
    void *spike = second(SPIKE);

    pthread_barrier_wait(&barrier);
    free(spike);
    exchange(~(unsigned)(uintptr_t)seed);
    return NULL;
}

APART static void threads(void)
{
    pthread_t workers[WORKERS];

    pthread_barrier_init(&barrier, NULL, WORKERS);
    for (uintptr_t i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, worker, (void *)i);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
}

// Their heap only grows until the first of them turns to freeing, while the other races on.
static void *climber(void *result)
{
    void **top = NULL;

    pthread_barrier_wait(&barrier);
    for (int i = 0; i < EXCHANGES; i++) {
        void **block = third(PIECE);

        *block = top;
        top = block;
    }
    for (void **next; top != NULL; top = next) {
        next = *top;
        free(top);
    }
    return result;
}

APART static void racing_peaks(void)
{
    pthread_t other;

    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&other, NULL, climber, NULL);
    climber(NULL);
    pthread_join(other, NULL);
}

static sigjmp_buf escape;

static void jump_out(int number)
{
    siglongjmp(escape, number);
}

static void *idle(void *result)
{
    return result;
}

// For the allocator of arena.cc, which a signal handler may leave at any instruction.
APART static void jumps(void)
{
    static volatile int jumped;
    struct itimerval often = {{0, 50}, {0, 50}};
    pthread_t other;

    pthread_create(&other, NULL, idle, NULL);
    pthread_join(other, NULL);
    if (sigsetjmp(escape, 1) == 0) {
        signal(SIGALRM, jump_out);
        setitimer(ITIMER_REAL, &often, NULL);
    }
    if (++jumped < 300) {
        for (;;)
            free(first(16));
    }
    signal(SIGALRM, SIG_IGN);
    for (int i = 0; i < 10; i++)
        kept[i] = second(100);
}

// The allocator has room for a block where the table has none for its slot.
APART static void no_room(void)
{
    struct rlimit limit;
    size_t pages;
    FILE *status = fopen("/proc/self/statm", "r");

    CHECK(fscanf(status, "%zu", &pages) == 1 && getrlimit(RLIMIT_AS, &limit) == 0);
    limit.rlim_cur = pages * getpagesize() + (66 << 20);
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
    CHECK((kept[0] = first(64 << 20)) != NULL);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    SCENARIO(family);
    SCENARIO(failures);
    SCENARIO(peak);
    SCENARIO(killed);
    SCENARIO(paused);
    SCENARIO(snapshots);
    SCENARIO(grows);
    SCENARIO(forked);
    SCENARIO(forked_without_handlers);
    SCENARIO(many_generations);
    SCENARIO(threads);
    SCENARIO(racing_peaks);
    SCENARIO(jumps);
    SCENARIO(no_room);
    return 2;
}
