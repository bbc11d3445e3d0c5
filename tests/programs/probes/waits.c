// Waits whose number, and least length, tests/probes/test_locks.py knows.
#define _GNU_SOURCE
#include <cprof.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include "scenarios.h"

enum { HOLD_MICROSECONDS = 20000 };

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, other_mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
mtx_t c11_mutex;
cnd_t c11_condition;

static const struct timespec past;
static volatile int waiter_tid;
static void (*waiter_job)(void);

static void *run_waiter(void *result)
{
    waiter_tid = gettid();
    waiter_job();
    return result;
}

// Returns once the thread has been blocked for a while.
static pthread_t start_waiter(void (*job)(void))
{
    pthread_t thread;
    char path[64];
    int call = -1;

    waiter_tid = 0;
    waiter_job = job;
    CHECK(pthread_create(&thread, NULL, run_waiter, NULL) == 0);
    while (call != SYS_futex) {
        usleep(1000);
        snprintf(path, sizeof path, "/proc/self/task/%d/syscall", waiter_tid);
        FILE *file = fopen(path, "r");

        if (file != NULL && (fscanf(file, "%d", &call), true))
            fclose(file);
    }
    usleep(HOLD_MICROSECONDS);
    return thread;
}

#define CONTEND(take, job, release)                                                                \
    do {                                                                                           \
        take;                                                                                      \
        pthread_t thread = start_waiter(job);                                                      \
                                                                                                   \
        release;                                                                                   \
        pthread_join(thread, NULL);                                                                \
    } while (0)

APART static void locker(void)
{
    errno = EDOM;
    CHECK(pthread_mutex_lock(&mutex) == 0 && errno == EDOM);
    pthread_mutex_unlock(&mutex);
}

APART static void reader(void)
{
    CHECK(pthread_rwlock_rdlock(&rwlock) == 0);
    pthread_rwlock_unlock(&rwlock);
}

APART static void writer(void)
{
    CHECK(pthread_rwlock_wrlock(&rwlock) == 0);
    pthread_rwlock_unlock(&rwlock);
}

APART static void c11_locker(void)
{
    CHECK(mtx_lock(&c11_mutex) == thrd_success);
    mtx_unlock(&c11_mutex);
}

static void unlock(void *held)
{
    CHECK(pthread_mutex_unlock(held) == 0);
}

APART static void sleeper(void)
{
    pthread_mutex_lock(&other_mutex);
    pthread_cleanup_push(unlock, &other_mutex);
    CHECK(pthread_cond_wait(&condition, &other_mutex) == 0);
    pthread_cleanup_pop(true);
}

APART static void c11_sleeper(void)
{
    mtx_lock(&c11_mutex);
    CHECK(cnd_wait(&c11_condition, &c11_mutex) == thrd_success);
    mtx_unlock(&c11_mutex);
}

APART static void uncontended(void)
{
    for (int i = 0; i < 1000; i++) {
        locker();
        pthread_rwlock_rdlock(&rwlock);
        reader();
        pthread_rwlock_unlock(&rwlock);
        writer();
        c11_locker();
    }
}

APART static void contended(void)
{
    uncontended();
    for (int i = 0; i < 3; i++)
        CONTEND(pthread_mutex_lock(&mutex), locker, pthread_mutex_unlock(&mutex));
    CONTEND(pthread_rwlock_wrlock(&rwlock), reader, pthread_rwlock_unlock(&rwlock));
    CONTEND(pthread_rwlock_rdlock(&rwlock), writer, pthread_rwlock_unlock(&rwlock));
    CONTEND(mtx_lock(&c11_mutex), c11_locker, mtx_unlock(&c11_mutex));
    CONTEND((void)0, sleeper, pthread_cond_signal(&condition));
    CONTEND((void)0, c11_sleeper, cnd_signal(&c11_condition));
    cprof_pause();
    CONTEND(pthread_mutex_lock(&mutex), locker, pthread_mutex_unlock(&mutex));
    cprof_resume();
}

APART static void *time_out(void *result)
{
    CHECK(pthread_mutex_timedlock(&mutex, &past) == ETIMEDOUT);
    CHECK(pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, &past) == ETIMEDOUT);
    CHECK(pthread_rwlock_timedrdlock(&rwlock, &past) == ETIMEDOUT);
    CHECK(pthread_rwlock_clockrdlock(&rwlock, CLOCK_MONOTONIC, &past) == ETIMEDOUT);
    CHECK(pthread_rwlock_timedwrlock(&rwlock, &past) == ETIMEDOUT);
    CHECK(pthread_rwlock_clockwrlock(&rwlock, CLOCK_MONOTONIC, &past) == ETIMEDOUT);
    CHECK(mtx_timedlock(&c11_mutex, &past) == thrd_timedout);
    return result;
}

APART static void timed(void)
{
    pthread_t thread;

    CHECK(pthread_mutex_timedlock(&mutex, &past) == 0);
    CHECK(pthread_rwlock_timedwrlock(&rwlock, &past) == 0);
    CHECK(mtx_timedlock(&c11_mutex, &past) == thrd_success);
    CHECK(pthread_create(&thread, NULL, time_out, NULL) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(pthread_cond_timedwait(&condition, &mutex, &past) == ETIMEDOUT);
    CHECK(pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC, &past) == ETIMEDOUT);
    CHECK(cnd_timedwait(&c11_condition, &c11_mutex, &past) == thrd_timedout);
}

static void *die_holding(void *held)
{
    CHECK(pthread_mutex_lock(held) == 0);
    return NULL;
}

APART static void refusals(void)
{
    pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, robust;
    pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    pthread_mutexattr_t attributes;
    pthread_t thread;

    CHECK(pthread_cond_wait(&condition, &checked) == EPERM);
    CHECK(pthread_mutex_lock(&checked) == 0);
    CHECK(pthread_mutex_lock(&checked) == EDEADLK);
    CHECK(pthread_mutex_lock(&recursive) == 0);
    CHECK(pthread_mutex_lock(&recursive) == 0);
    CHECK(pthread_mutex_clocklock(&mutex, CLOCK_BOOTTIME, &past) == EINVAL);
    CHECK(pthread_rwlock_timedrdlock(&rwlock, &(struct timespec){0, -1}) == EINVAL);
    CHECK(pthread_rwlock_wrlock(&rwlock) == 0 && pthread_rwlock_rdlock(&rwlock) == EDEADLK);
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&robust, &attributes);
    CHECK(pthread_create(&thread, NULL, die_holding, &robust) == 0 && !pthread_join(thread, NULL));
    CHECK(pthread_mutex_lock(&robust) == EOWNERDEAD);
    CHECK(pthread_mutex_lock(&robust) == 0);
    pthread_mutex_unlock(&robust);
    pthread_mutex_unlock(&robust);
    CHECK(pthread_mutex_lock(&robust) == ENOTRECOVERABLE);
    CHECK(pthread_mutex_lock(&robust) == ENOTRECOVERABLE);
}

APART static void cancelled(void)
{
    pthread_t thread = start_waiter(sleeper);
    void *result;

    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    CHECK(result == PTHREAD_CANCELED && pthread_mutex_trylock(&other_mutex) == 0);
}

APART static void deadlocked(void)
{
    pthread_mutex_lock(&mutex);
    start_waiter(locker);
    kill(getpid(), SIGKILL);
}

#if defined(__x86_64__)
// A condition variable of glibc 2.2 is one pointer, which the present functions would overrun.
int old_timedwait(void *condition, pthread_mutex_t *mutex, const struct timespec *time);
__asm__(".symver old_timedwait, pthread_cond_timedwait@GLIBC_2.2.5");

APART static void old_condition(void)
{
    long words[6] = {0, -1, -1, -1, -1, -1};

    pthread_mutex_lock(&mutex);
    CHECK(old_timedwait(words, &mutex, &past) == ETIMEDOUT);
    CHECK(words[0] != 0 && (words[1] & words[2] & words[3] & words[4] & words[5]) == -1);
}
#else
#define old_condition uncontended
#endif

int main(int argc, char **argv)
{
    CHECK(argc == 2 && mtx_init(&c11_mutex, mtx_timed) == 0 && cnd_init(&c11_condition) == 0);
    SCENARIO(contended);
    SCENARIO(timed);
    SCENARIO(refusals);
    SCENARIO(cancelled);
    SCENARIO(deadlocked);
    SCENARIO(old_condition);
    return 2;
}
