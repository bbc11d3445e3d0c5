#include "runtime/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "runtime/os/seccomp.h"

enum { UNLOCKED, LOCKED, CONTENDED };

// A signal that rt_sigprocmask lets in may never return, so that call is not bracketed.
long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    if (number != SYS_rt_sigprocmask)
        seccomp_begin_use();
    long result = seccomp_allows(number, (const long[]){a, b, c, d, e, f})
                      ? arch_syscall(number, a, b, c, d, e, f)
                      : -EPERM;

    if (number != SYS_rt_sigprocmask)
        seccomp_end_use();
    return result;
}

int system_open(const char *path, int flags, int mode)
{
    return (int)SYSTEM(openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, mode);
}

long system_read_text(const char *path, char *buffer, size_t capacity)
{
    int descriptor = system_open(path, O_RDONLY, 0);

    buffer[0] = '\0';
    if (descriptor < 0)
        return descriptor;
    long size = SYSTEM(read, descriptor, buffer, capacity - 1);

    SYSTEM(close, descriptor);
    buffer[size > 0 ? size : 0] = '\0';
    return size;
}

bool system_each_line(const char *path, file_line_visitor *visit, void *context)
{
    int descriptor = system_open(path, O_RDONLY, 0);
    char bytes[384], line[128];
    size_t used = 0;
    long size;

    if (descriptor < 0)
        return false;
    while ((size = SYSTEM(read, descriptor, bytes, sizeof bytes)) > 0) {
        for (long at = 0; at < size; at++) {
            if (bytes[at] != '\n') {
                line[used] = bytes[at];
                used += used + 1 < sizeof line;
                continue;
            }
            line[used] = '\0';
            used = 0;
            visit(line, context);
        }
    }
    SYSTEM(close, descriptor);
    return size == 0;
}

const char *system_map_file(const char *path, size_t *size)
{
    int descriptor = system_open(path, O_RDONLY, 0);

    if (descriptor < 0)
        return NULL;
    *size = SYSTEM(lseek, descriptor, 0, SEEK_END);
    long address = SYSTEM(mmap, NULL, *size, PROT_READ, MAP_PRIVATE, descriptor, 0);

    SYSTEM(close, descriptor);
    return address < 0 ? NULL : (const char *)address;
}

int system_write_at(int descriptor, const void *bytes, size_t size, uint64_t offset)
{
    uint64_t pending = signals_before_write();
    long written = 1;

    for (size_t done = 0; done < size && written > 0; done += written)
        written =
            SYSTEM(pwrite64, descriptor, (const char *)bytes + done, size - done, offset + done);
    signals_after_write(pending);
    return written > 0 ? 0 : written == 0 ? -ENOSPC : (int)written;
}

// The kernel reads the new mask before it rejects the operation, and the runtime needs this system
// call anyway, so a sandbox that allows the one allows the other.
bool system_is_readable(uintptr_t address)
{
    return address != 0 && SYSTEM(rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) == -EINVAL;
}

bool system_ends_are_readable(const void *bytes, size_t size)
{
    return system_is_readable((uintptr_t)bytes) &&
           system_is_readable((uintptr_t)bytes + size - sizeof(uint64_t));
}

long system_try_store(void *word)
{
    int unused = 0;

    return SYSTEM(futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
                  FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0));
}

bool system_thread_is_gone(int tid)
{
    long pid = SYSTEM(getpid, 0), error = SYSTEM(tgkill, pid, tid, 0);

    if (error == 0 || error == -ESRCH) // and not refused, as by a seccomp filter
        return error != 0;
    return tid > 0 &&
           SYSTEM(clock_gettime, system_thread_clock(tid), &(struct timespec){0}) == -EINVAL;
}

uint64_t system_random(void)
{
    uint64_t value = 0;
    struct timespec now = {0};

    if (SYSTEM(getrandom, &value, sizeof value, GRND_NONBLOCK) == sizeof value)
        return value;
    SYSTEM(clock_gettime, CLOCK_REALTIME, &now);
    value = trace_hash_word(now.tv_sec, now.tv_nsec);
    return trace_hash_word(value, SYSTEM(getpid, 0) ^ (uintptr_t)&now);
}

// A fault or trap whose signal is blocked kills the process. So if the stack is about to overflow,
// it does so here, where the program's own handler can still run.
__attribute__((noinline)) static void touch_stack(size_t size)
{
    char *room = __builtin_alloca(size), byte;

    // Only a read: past the end of a small stack with no guard page lies the program's own data.
    __asm__ volatile("" : "=m"(*room));
    byte = *(volatile char *)room;
    (void)byte;
}

static struct signal_state block(size_t stack_needed)
{
    uint64_t all = ~UINT64_C(0);
    struct signal_state state = {.mask = all};

    touch_stack(stack_needed);
    state.stepping = arch_set_single_step(false);
    SYSTEM(rt_sigprocmask, SIG_SETMASK, &all, &state.mask, sizeof all);
    return state;
}

struct signal_state signals_block(void)
{
    return block(2560);
}

struct signal_state signals_block_briefly(void)
{
    return block(512);
}

void signals_restore(struct signal_state state)
{
    if (state.mask != ~UINT64_C(0))
        SYSTEM(rt_sigprocmask, SIG_SETMASK, &state.mask, NULL, sizeof state.mask);
    if (state.stepping)
        arch_set_single_step(true);
}

uint64_t signals_before_write(void)
{
    uint64_t pending = 0;

    SYSTEM(rt_sigpending, &pending, sizeof pending);
    return pending;
}

void signals_after_write(uint64_t pending_before)
{
    uint64_t ours = (UINT64_C(1) << (SIGPIPE - 1) | UINT64_C(1) << (SIGXFSZ - 1)) & ~pending_before;
    struct timespec no_wait = {0};

    SYSTEM(rt_sigtimedwait, &ours, NULL, &no_wait, sizeof ours);
}

void lock_acquire(struct lock *lock)
{
    int expected = UNLOCKED;

    if (__atomic_compare_exchange_n(&lock->state, &expected, LOCKED, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED))
        return;
    while (__atomic_exchange_n(&lock->state, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
        SYSTEM(futex, &lock->state, FUTEX_WAIT_PRIVATE, CONTENDED);
}

void lock_release(struct lock *lock)
{
    if (__atomic_exchange_n(&lock->state, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED)
        SYSTEM(futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}

uint64_t system_limit(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};

    SYSTEM(prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}
