// Mutexes, read-write locks and condition variables, of POSIX and of C11.
//
// A lock is tried first, and is waited for only if that fails. A cancellation unwinds through these
// frames, which hold nothing.
#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <threads.h>
#include <unistd.h>

#include "hooks/locks/starting.h"

#define EACH_FUNCTION(form)                                                                        \
    form(pthread_mutex_lock) form(pthread_mutex_timedlock) form(pthread_mutex_clocklock)           \
        form(pthread_rwlock_rdlock) form(pthread_rwlock_timedrdlock)                               \
            form(pthread_rwlock_clockrdlock) form(pthread_rwlock_wrlock)                           \
                form(pthread_rwlock_timedwrlock) form(pthread_rwlock_clockwrlock)                  \
                    form(pthread_cond_wait) form(pthread_cond_timedwait)                           \
                        form(pthread_cond_clockwait) form(mtx_lock) form(mtx_timedlock)            \
                            form(cnd_wait) form(cnd_timedwait)

enum { GLIBC_ROBUST_MUTEX = 16, NANOSECONDS_IN_SECOND = 1000000000 };

#define DECLARE_NEXT(name) __typeof__(name) *name;

static struct {
    EACH_FUNCTION(DECLARE_NEXT)
} next;

static bool is_prepared;

#define FIND_NEXT(name) next.name = lookup_next(#name);

void waits_prepare(void)
{
    EACH_FUNCTION(FIND_NEXT)
#if defined(__x86_64__) // before glibc 2.36, dlsym gives the oldest version
    next.pthread_cond_wait = dlvsym(RTLD_NEXT, "pthread_cond_wait", "GLIBC_2.3.2");
    next.pthread_cond_timedwait = dlvsym(RTLD_NEXT, "pthread_cond_timedwait", "GLIBC_2.3.2");
#endif
    __atomic_store_n(&is_prepared, true, __ATOMIC_RELEASE);
}

static void begin(struct open_wait *wait, enum trace_row_kind kind, const void *subject,
                  const struct caller *caller)
{
    if (!__atomic_load_n(&is_prepared, __ATOMIC_ACQUIRE))
        waits_prepare();
    if (caller != NULL && locks_start())
        cprof_hook_wait_begin(wait, kind, subject, caller);
}

static bool posix_waited(int result)
{
    return result == 0 || result == ETIMEDOUT || result == EOWNERDEAD;
}

static bool c11_waited(int result)
{
    return result == thrd_success || result == thrd_timedout;
}

// Only in a wrapper. Gives the result of `call`, which is a wait if `may_wait` and `waited` agree.
#define WAIT(kind, subject, may_wait, waited, call)                                                \
    ({                                                                                             \
        struct caller caller = CALLER();                                                           \
        struct open_wait wait = {0};                                                               \
                                                                                                   \
        begin(&wait, kind, subject, (may_wait) ? &caller : NULL);                                  \
        int outcome = next.call;                                                                   \
                                                                                                   \
        cprof_hook_wait_end(&wait, !waited(outcome));                                              \
        outcome;                                                                                   \
    })

// `attempt` gives 0 if it took the lock, EBUSY if it is held, and else leaves all to `call`.
#define LOCK(kind, lock, attempt, waited, call)                                                    \
    ({                                                                                             \
        int tried = (attempt);                                                                     \
                                                                                                   \
        tried == 0 ? 0 : WAIT(kind, lock, tried == EBUSY, waited, call);                           \
    })

_Static_assert(thrd_success == 0, "LOCK's result for both kinds");

// glibc's trylock leaves a robust mutex locked if it is not recoverable, so those are only looked
// at.
static int try_mutex(pthread_mutex_t *mutex)
{
    if (!(__atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED) & GLIBC_ROBUST_MUTEX))
        return pthread_mutex_trylock(mutex);
    int holder = __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) & FUTEX_TID_MASK;

    return holder != 0 && holder != gettid() ? EBUSY : EAGAIN;
}

// A bad clock, and for a read-write lock a bad time, is refused even if the lock is free.
static bool is_good_clock(clockid_t clock)
{
    return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC;
}

static int try_before(int (*attempt)(pthread_rwlock_t *), pthread_rwlock_t *lock, clockid_t clock,
                      const struct timespec *time)
{
    bool is_good = time == NULL || (is_good_clock(clock) && time->tv_nsec >= 0 &&
                                    time->tv_nsec < NANOSECONDS_IN_SECOND);

    return is_good ? attempt(lock) : EINVAL;
}

WRAPPER int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    return LOCK(TRACE_ROW_MUTEX, mutex, try_mutex(mutex), posix_waited, pthread_mutex_lock(mutex));
}

WRAPPER int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *time)
{
    return LOCK(TRACE_ROW_MUTEX, mutex, try_mutex(mutex), posix_waited,
                pthread_mutex_timedlock(mutex, time));
}

WRAPPER int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                    const struct timespec *time)
{
    return LOCK(TRACE_ROW_MUTEX, mutex, is_good_clock(clock) ? try_mutex(mutex) : EINVAL,
                posix_waited, pthread_mutex_clocklock(mutex, clock, time));
}

WRAPPER int pthread_rwlock_rdlock(pthread_rwlock_t *lock)
{
    return LOCK(TRACE_ROW_READ_LOCK, lock, pthread_rwlock_tryrdlock(lock), posix_waited,
                pthread_rwlock_rdlock(lock));
}

WRAPPER int pthread_rwlock_timedrdlock(pthread_rwlock_t *lock, const struct timespec *time)
{
    return LOCK(TRACE_ROW_READ_LOCK, lock,
                try_before(pthread_rwlock_tryrdlock, lock, CLOCK_REALTIME, time), posix_waited,
                pthread_rwlock_timedrdlock(lock, time));
}

WRAPPER int pthread_rwlock_clockrdlock(pthread_rwlock_t *lock, clockid_t clock,
                                       const struct timespec *time)
{
    return LOCK(TRACE_ROW_READ_LOCK, lock, try_before(pthread_rwlock_tryrdlock, lock, clock, time),
                posix_waited, pthread_rwlock_clockrdlock(lock, clock, time));
}

WRAPPER int pthread_rwlock_wrlock(pthread_rwlock_t *lock)
{
    return LOCK(TRACE_ROW_WRITE_LOCK, lock, pthread_rwlock_trywrlock(lock), posix_waited,
                pthread_rwlock_wrlock(lock));
}

WRAPPER int pthread_rwlock_timedwrlock(pthread_rwlock_t *lock, const struct timespec *time)
{
    return LOCK(TRACE_ROW_WRITE_LOCK, lock,
                try_before(pthread_rwlock_trywrlock, lock, CLOCK_REALTIME, time), posix_waited,
                pthread_rwlock_timedwrlock(lock, time));
}

WRAPPER int pthread_rwlock_clockwrlock(pthread_rwlock_t *lock, clockid_t clock,
                                       const struct timespec *time)
{
    return LOCK(TRACE_ROW_WRITE_LOCK, lock, try_before(pthread_rwlock_trywrlock, lock, clock, time),
                posix_waited, pthread_rwlock_clockwrlock(lock, clock, time));
}

WRAPPER int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    return WAIT(TRACE_ROW_CONDITION, condition, true, posix_waited,
                pthread_cond_wait(condition, mutex));
}

WRAPPER int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                   const struct timespec *time)
{
    return WAIT(TRACE_ROW_CONDITION, condition, true, posix_waited,
                pthread_cond_timedwait(condition, mutex, time));
}

WRAPPER int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                   clockid_t clock, const struct timespec *time)
{
    return WAIT(TRACE_ROW_CONDITION, condition, true, posix_waited,
                pthread_cond_clockwait(condition, mutex, clock, time));
}

WRAPPER int mtx_lock(mtx_t *mutex)
{
    return LOCK(TRACE_ROW_MUTEX, mutex, mtx_trylock(mutex) == thrd_success ? 0 : EBUSY, c11_waited,
                mtx_lock(mutex));
}

WRAPPER int mtx_timedlock(mtx_t *restrict mutex, const struct timespec *restrict time)
{
    return LOCK(TRACE_ROW_MUTEX, mutex, mtx_trylock(mutex) == thrd_success ? 0 : EBUSY, c11_waited,
                mtx_timedlock(mutex, time));
}

WRAPPER int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
    return WAIT(TRACE_ROW_CONDITION, condition, true, c11_waited, cnd_wait(condition, mutex));
}

WRAPPER int cnd_timedwait(cnd_t *restrict condition, mtx_t *restrict mutex,
                          const struct timespec *restrict time)
{
    return WAIT(TRACE_ROW_CONDITION, condition, true, c11_waited,
                cnd_timedwait(condition, mutex, time));
}
