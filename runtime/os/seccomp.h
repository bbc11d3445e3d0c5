// The seccomp filters that the program is known to have installed, and what they say of a call.
//
// A filter may kill the process for a system call that it does not expect, so the runtime runs each
// of its calls past a copy first. A filter binds the thread that installs it, and the threads which
// that one starts later. Here it binds every thread that was not known to exist before. Any thread
// or signal handler may call these.
#ifndef CPROF_OS_SECCOMP_H
#define CPROF_OS_SECCOMP_H

#include <linux/filter.h>
#include <stdbool.h>
#include <stddef.h>

// With no instructions it allows nothing.
struct seccomp_filter {
    const struct sock_filter *code;
    size_t length;
    bool binds_all;    // the threads that exist already, too
    const void *owner; // stands for the thread that installed it
    bool is_withdrawn; // the kernel did not accept it
    struct seccomp_filter *next;
};

// The filter and its code must last as long as the process.
void seccomp_add(struct seccomp_filter *filter);

// From now on every filter that was added binds all threads.
void seccomp_spread(void);

// The calling thread exists, so other threads' later filters will not bind it.
void seccomp_note_thread(void);

bool seccomp_has_filters(void);

// These bracket the time from a look at the filters until the call that it allowed.
void seccomp_begin_use(void);
void seccomp_end_use(void);

// Whether a thread is between those two.
bool seccomp_is_in_use(void);

// Whether one filter, or each that binds the calling thread, lets the call through to the kernel.
bool seccomp_filter_allows(const struct seccomp_filter *filter, long number,
                           const long arguments[6]);
bool seccomp_allows(long number, const long arguments[6]);

#endif
