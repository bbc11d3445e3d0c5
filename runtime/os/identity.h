// What the kernel knows of processes and their threads.
#ifndef CPROF_OS_IDENTITY_H
#define CPROF_OS_IDENTITY_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// With a pid, this names a process for good. 0 if /proc cannot be read.
uint64_t identity_start_time(uint32_t pid);

bool identity_is_self_or_ancestor(uint32_t pid, uint64_t start_time);

// Leaves `name` alone if the thread is gone. 0 stands for this process, and for the calling thread.
void identity_thread_name(uint32_t pid, uint32_t tid, char name[16]);

// Its CPU clock, as of the kernel's last tick; or 0.
uint64_t identity_thread_cpu_ns(uint32_t pid, uint32_t tid);

// Visits the threads of this process.
void identity_each_thread(void (*visit)(uint64_t tid, void *context), void *context);

// 0 if it has none, or that cannot be told.
uint32_t identity_parent(uint32_t pid);

// Reads its command line, with a NUL after each word, and returns the size. That is 0 if it cannot
// be read, or if `pid` is 0, as the parent of a namespace's first process is.
size_t identity_command(uint32_t pid, char *buffer, size_t capacity);

// The calling thread's, even where a seccomp filter forbids asking.
int identity_thread_id(void);

// The same with no system call: libc has the id too, and gives it away in that of the CPU clock.
static inline int identity_libc_thread_id(void)
{
    clockid_t clock;

    return pthread_getcpuclockid(pthread_self(), &clock) == 0 ? ~(clock >> 3) : 0;
}

// The number after `label` in the calling thread's status file; 0 if the kernel does not say.
uint64_t identity_thread_status(const char *label);

#endif
