// What the kernel knows of processes and their threads.
#ifndef CPROF_OS_IDENTITY_H
#define CPROF_OS_IDENTITY_H

#include <stdbool.h>
#include <stdint.h>

// With a pid, this names a process for good. 0 if /proc cannot be read.
uint64_t identity_start_time(uint32_t pid);

bool identity_is_self_or_ancestor(uint32_t pid, uint64_t start_time);

// Leaves `name` alone if the thread is gone. 0 stands for this process, and for the calling thread.
void identity_thread_name(uint32_t pid, uint32_t tid, char name[16]);

// Its CPU clock, as of the kernel's last tick; or 0.
uint64_t identity_thread_cpu_ns(uint32_t pid, uint32_t tid);

// 0 if it has none, or that cannot be told.
uint32_t identity_parent(uint32_t pid);

// The calling thread's, even where a seccomp filter forbids asking.
int identity_thread_id(void);

#endif
