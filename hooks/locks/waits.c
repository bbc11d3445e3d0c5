// Mutexes, read-write locks and condition variables, of POSIX and of C11.
//
// A lock is tried first, and is waited for only if that fails. But ThreadSanitizer checks the order
// of locks only in the calls that can wait, so under it a lock is only looked at. A cancellation
// unwinds through these frames, which hold nothing.
#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <threads.h>

#include "hooks/locks/starting.h"
#include "runtime/os/identity.h"

#define EACH_FUNCTION(form)                                                                        \
    form(pthread_mutex_lock) form(pthread_mutex_timedlock) form(pthread_mutex_clocklock)           \
        form(pthread_rwlock_rdlock) form(pthread_rwlock_timedrdlock)                               \
            form(pthread_rwlock_clockrdlock) form(pthread_rwlock_wrlock)                           \
                form(pthread_rwlock_timedwrlock) form(pthread_rwlock_clockwrlock)                  \
                    form(pthread_cond_wait) form(pthread_cond_timedwait)                           \
                        form(pthread_cond_clockwait) form(mtx_lock) form(mtx_timedlock)            \
                            form(cnd_wait) form(cnd_timedwait) form(pthread_mutex_trylock)         \
                                form(pthread_rwlock_tryrdlock) form(pthread_rwlock_trywrlock)      \
                                    form(mtx_trylock)

enum { NANOSECONDS_IN_SECOND = 1000000000 };

// In a mutex's `__kind`, and in a read-write lock's `__readers`.
enum { GLIBC_ROBUST_MUTEX = 16, GLIBC_WRITE_PHASE = 1, GLIBC_HAS_WRITER = 2, GLIBC_ONE_READER = 8 };

#define DECLARE_NEXT(name) __typeof__(name) *name;

static struct {
    EACH_FUNCTION(DECLARE_NEXT)
} next;

static bool is_prepared;
static bool only_looks; // ThreadSanitizer comes next

#define FIND_NEXT(name) next.name = lookup_next(#name);

// Before glibc 2.36, dlsym gives the oldest version. A sanitizer's has none, and dlvsym would skip
// it.
#define FIND_NEWER(name)                                                                           \
    if (next.name == dlvsym(RTLD_NEXT, #name, "GLIBC_2.2.5"))                                      \
    next.name = dlvsym(RTLD_NEXT, #name, "GLIBC_2.3.2")

extern EXPORT void __tsan_init(void) __attribute__((weak));

// Ahead of need where it can be, as dlsym takes a lock and resets dlerror.
__attribute__((constructor)) static void prepare(void)
{
    EACH_FUNCTION(FIND_NEXT)
#if defined(__x86_64__)
    FIND_NEWER(pthread_cond_wait);
    FIND_NEWER(pthread_cond_timedwait);
#endif
    only_looks = __tsan_init != NULL && lookup_next("__tsan_init") != NULL;
    __atomic_store_n(&is_prepared, true, __ATOMIC_RELEASE);
}

static void prepare_once(void)
{
    if (UNLIKELY(!__atomic_load_n(&is_prepared, __ATOMIC_ACQUIRE)))
        prepare();
}

static void begin(struct open_wait *wait, enum trace_row_kind kind, const void *subject,
                  const struct caller *caller)
{
    prepare_once();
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
        prepare_once();                                                                            \
        int tried = (attempt);                                                                     \
                                                                                                   \
        tried == 0 ? 0 : WAIT(kind, lock, tried == EBUSY, waited, call);                           \
    })

_Static_assert(thrd_success == 0, "LOCK's result for both kinds");

// glibc's trylock leaves a robust mutex locked if it is not recoverable, so those are only looked
// at.
static int try_mutex(pthread_mutex_t *mutex)
{
    bool is_robust = __atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED) & GLIBC_ROBUST_MUTEX;

    if (!is_robust && !only_looks)
        return next.pthread_mutex_trylock(mutex);
    int holder = is_robust
                     ? __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) & FUTEX_TID_MASK
                     : __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED);

    return holder != 0 && holder != identity_libc_thread_id() ? EBUSY : EAGAIN;
}

static int try_to_read(pthread_rwlock_t *lock)
{
    if (!only_looks)
        return next.pthread_rwlock_tryrdlock(lock);
    unsigned state = __atomic_load_n(&lock->__data.__readers, __ATOMIC_RELAXED);
    bool lets_writers_pass = lock->__data.__flags == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;

    return state & GLIBC_HAS_WRITER && (state & GLIBC_WRITE_PHASE || lets_writers_pass) ? EBUSY
                                                                                        : EAGAIN;
}

static int try_to_write(pthread_rwlock_t *lock)
{
    if (!only_looks)
        return next.pthread_rwlock_trywrlock(lock);
    unsigned state = __atomic_load_n(&lock->__data.__readers, __ATOMIC_RELAXED);

    return state & GLIBC_HAS_WRITER || state >= GLIBC_ONE_READER ? EBUSY : EAGAIN;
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
    return LOCK(TRACE_ROW_READ_LOCK, lock, try_to_read(lock), posix_waited,
                pthread_rwlock_rdlock(lock));
}

WRAPPER int pthread_rwlock_timedrdlock(pthread_rwlock_t *lock, const struct timespec *time)
{
    return LOCK(TRACE_ROW_READ_LOCK, lock, try_before(try_to_read, lock, CLOCK_REALTIME, time),
                posix_waited, pthread_rwlock_timedrdlock(lock, time));
}

WRAPPER int pthread_rwlock_clockrdlock(pthread_rwlock_t *lock, clockid_t clock,
                                       const struct timespec *time)
{
    return LOCK(TRACE_ROW_READ_LOCK, lock, try_before(try_to_read, lock, clock, time), posix_waited,
                pthread_rwlock_clockrdlock(lock, clock, time));
}

WRAPPER int pthread_rwlock_wrlock(pthread_rwlock_t *lock)
{
    return LOCK(TRACE_ROW_WRITE_LOCK, lock, try_to_write(lock), posix_waited,
                pthread_rwlock_wrlock(lock));
}

WRAPPER int pthread_rwlock_timedwrlock(pthread_rwlock_t *lock, const struct timespec *time)
{
    return LOCK(TRACE_ROW_WRITE_LOCK, lock, try_before(try_to_write, lock, CLOCK_REALTIME, time),
                posix_waited, pthread_rwlock_timedwrlock(lock, time));
}

WRAPPER int pthread_rwlock_clockwrlock(pthread_rwlock_t *lock, clockid_t clock,
                                       const struct timespec *time)
{
    return LOCK(TRACE_ROW_WRITE_LOCK, lock, try_before(try_to_write, lock, clock, time),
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
    return LOCK(TRACE_ROW_MUTEX, mutex, next.mtx_trylock(mutex) == thrd_success ? 0 : EBUSY,
                c11_waited, mtx_lock(mutex));
}

WRAPPER int mtx_timedlock(mtx_t *restrict mutex, const struct timespec *restrict time)
{
    return LOCK(TRACE_ROW_MUTEX, mutex, next.mtx_trylock(mutex) == thrd_success ? 0 : EBUSY,
                c11_waited, mtx_timedlock(mutex, time));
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
