// For builds with a sanitizer: `clean` has no fault, and each other scenario has one.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "scenarios.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, other = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static int shared, is_woken;
static atomic_int has_written;
void *kept;

APART static char *allocate(size_t size)
{
    return USED(malloc(size));
}

static void *wakes(void *result)
{
    pthread_mutex_lock(&mutex);
    is_woken = 1;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
    return result;
}

APART static void sleeper(void)
{
    pthread_t thread;

    pthread_mutex_lock(&mutex);
    CHECK(pthread_create(&thread, NULL, wakes, NULL) == 0);
    while (!is_woken)
        pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
}

static struct timespec soon(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    time.tv_nsec += 1000000;
    return (struct timespec){time.tv_sec + time.tv_nsec / 1000000000, time.tv_nsec % 1000000000};
}

APART static void timed_sleeper(void)
{
    struct timespec time = soon(CLOCK_REALTIME);

    pthread_mutex_lock(&mutex);
    CHECK(pthread_cond_timedwait(&condition, &mutex, &time) == ETIMEDOUT);
    time = soon(CLOCK_MONOTONIC);
    CHECK(pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC, &time) == ETIMEDOUT);
    pthread_mutex_unlock(&mutex);
}

static void *locker(void *result)
{
    pthread_mutex_lock(&mutex);
    shared++;
    pthread_mutex_unlock(&mutex);
    return result;
}

static void *reader(void *result)
{
    pthread_rwlock_rdlock(&rwlock);
    CHECK(shared == 3);
    pthread_rwlock_unlock(&rwlock);
    return result;
}

// Each thread is let in once glibc's lock shows that it waits.
APART static void contend(void)
{
    pthread_t thread;

    pthread_mutex_lock(&mutex);
    CHECK(pthread_create(&thread, NULL, locker, NULL) == 0);
    while (__atomic_load_n(&mutex.__data.__lock, __ATOMIC_RELAXED) != 2)
        usleep(100);
    shared++;
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);

    pthread_rwlock_wrlock(&rwlock);
    CHECK(pthread_create(&thread, NULL, reader, NULL) == 0);
    while (__atomic_load_n(&rwlock.__data.__readers, __ATOMIC_RELAXED) >> 3 == 0)
        usleep(100);
    shared++;
    pthread_rwlock_unlock(&rwlock);
    pthread_join(thread, NULL);
}

APART static void copy(void)
{
    const char *volatile text = "seven..";

    free(USED(strdup(text)));
    free(USED(strndup(text, 3)));
}

// The loader keeps some blocks where LeakSanitizer finds no pointer to them.
APART static void clean(void)
{
    CHECK(dlopen("libresolv.so.2", RTLD_NOW | RTLD_GLOBAL) != NULL);
    copy();
    free(allocate(100));
    kept = allocate(2000);
    contend();
    timed_sleeper();
    sleeper();
}

static void *races(void *result)
{
    shared++;
    atomic_store_explicit(&has_written, 1, memory_order_relaxed);
    return result;
}

APART static void race(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, races, NULL) == 0);
    while (!atomic_load_explicit(&has_written, memory_order_relaxed))
        usleep(100);
    shared++;
    pthread_join(thread, NULL);
}

static void lock_both(pthread_mutex_t *first, pthread_mutex_t *second)
{
    pthread_mutex_lock(first);
    pthread_mutex_lock(second);
    pthread_mutex_unlock(second);
    pthread_mutex_unlock(first);
}

APART static void lock_order(void)
{
    lock_both(&mutex, &other);
    lock_both(&other, &mutex);
}

APART static void overflow(void)
{
    kept = allocate(10);
    ((volatile char *)kept)[USED(10)] = 1;
}

static void *leaks(void *result)
{
    allocate(777);
    return result;
}

// In a thread, so that no stale word on the first stack hides it.
APART static void leak(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, leaks, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

APART static void uninitialized(void)
{
    kept = allocate(10);
    if (*(volatile char *)kept == 'x')
        puts("x");
}

APART static void signed_overflow(void)
{
    int largest = USED(INT_MAX);

    shared = USED(largest + 1);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    SCENARIO(clean);
    SCENARIO(race);
    SCENARIO(lock_order);
    SCENARIO(overflow);
    SCENARIO(leak);
    SCENARIO(uninitialized);
    SCENARIO(signed_overflow);
    return 2;
}
