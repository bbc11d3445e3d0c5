// Raw system calls, which cannot be cancelled or wrapped and leave errno alone.
//
// They return a negative error number on failure: -EPERM, with no call made, for one that the
// program's seccomp filter forbids. Any thread or signal handler may call them.
#ifndef CPROF_OS_SYSTEM_H
#define CPROF_OS_SYSTEM_H

#include <stddef.h>
#include <sys/syscall.h>

#include "runtime/os/arch.h"

#define SYSTEM(name, ...) SYSTEM_PADDED(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define SYSTEM_PADDED(number, a, b, c, d, e, f, ...)                                               \
    system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

long system_call(long number, long a, long b, long c, long d, long e, long f);

// Opens with O_CLOEXEC, and so that a FIFO or a terminal neither blocks nor takes control.
int system_open(const char *path, int flags, int mode);

// Reads the start of a small file as a string. Returns its length.
long system_read_text(const char *path, char *buffer, size_t capacity);

// Long lines are cut. Returns whether the whole file was read.
typedef void file_line_visitor(const char *line, void *context);
bool system_each_line(const char *path, file_line_visitor *visit, void *context);

// All of a file, read-only, for the caller to unmap; or NULL.
const char *system_map_file(const char *path, size_t *size);

// Returns 0 once all is written. The caller has blocked signals; a SIGXFSZ is not left pending.
int system_write_at(int descriptor, const void *bytes, size_t size, uint64_t offset);

// Whether 8 bytes at `address` can be read without a fault.
bool system_is_readable(uintptr_t address);

// The same for the first and the last 8 of `size` bytes, which must be 8 or more.
bool system_ends_are_readable(const void *bytes, size_t size);

// Has the kernel add 0 to a word, atomically. Gives -EFAULT where a store would raise a signal.
long system_try_store(void *word);

// The id of the CPU clock of a thread of this process, as the kernel encodes it.
static inline int system_thread_clock(int tid)
{
    enum { PER_THREAD_SCHEDULER_CLOCK = 6 };

    return (int)(~(unsigned)tid << 3 | PER_THREAD_SCHEDULER_CLOCK);
}

bool system_thread_is_gone(int tid);

uint64_t system_random(void);

// The soft limit, or RLIM_INFINITY if it cannot be read.
uint64_t system_limit(int resource);

// What signals_block changed.
struct signal_state {
    uint64_t mask;
    bool stepping;
};

// The first makes sure of the stack that the runtime's work needs. The second makes sure of only a
// few hundred bytes, for a caller that goes on to another stack.
struct signal_state signals_block(void);
struct signal_state signals_block_briefly(void);
void signals_restore(struct signal_state state);

// With signals blocked: brackets a write, so that the SIGPIPE or SIGXFSZ it raises is discarded.
uint64_t signals_before_write(void);
void signals_after_write(uint64_t pending_before);

// Taken only with signals blocked. All zeros is unlocked.
struct lock {
    int state;
};

void lock_acquire(struct lock *lock);
void lock_release(struct lock *lock);

#endif
