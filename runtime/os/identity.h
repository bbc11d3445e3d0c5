// What the kernel knows of this process and its ancestors.
#ifndef CPROF_OS_IDENTITY_H
#define CPROF_OS_IDENTITY_H

#include <stdbool.h>
#include <stdint.h>

// With a pid, this names a process for good. 0 if /proc cannot be read.
uint64_t identity_start_time(void);

bool identity_is_self_or_ancestor(uint32_t pid, uint64_t start_time);

// Leaves `name` alone if the thread is gone. Pass 0 for the calling thread.
void identity_thread_name(int tid, char name[16]);

// 0 if it has none, or that cannot be told.
uint32_t identity_parent(uint32_t pid);

#endif
