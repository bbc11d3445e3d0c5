// What the whole process has used so far. Signals must be blocked.
#ifndef CPROF_OS_USAGE_H
#define CPROF_OS_USAGE_H

#include <stdint.h>

struct usage {
    int64_t cpu_ns, page_faults;
    int64_t resident_bytes; // 0 if it cannot be read
};

struct usage usage_read(void);

// Of the descendants that have ended and been waited for.
uint64_t usage_children_cpu_ns(void);

// Of the calling thread. Its CPU time is as of its last context switch, or the kernel's last tick.
struct thread_usage {
    long blocks, switches; // how often it has given up its processor by blocking; and in any way
    uint64_t cpu_ns;
};

// `blocks` is -1 if the kernel will not tell.
struct thread_usage usage_read_thread(void);

// The calling thread's CPU time by where the kernel's ticks found it. Unlike getrusage's figures
// these are not scaled, so each grows only at a tick of its own kind. 0 if they cannot be read.
struct ticked_times {
    uint64_t user_ns, kernel_ns;
};

struct ticked_times usage_thread_ticked(void);

// By its CPU clock, or as in thread_usage where a seccomp filter forbids reading that.
uint64_t usage_thread_cpu_ns(void);

#endif
