#include "runtime/entry/confinement.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>

#include "runtime/entry/dispatch.h"
#include "runtime/os/cpu_timer.h"
#include "runtime/os/memory.h"
#include "runtime/os/memory_locks.h"
#include "runtime/os/seccomp.h"
#include "runtime/process/process.h"
#include "runtime/store/store.h"

enum { LONGEST_WAIT_MICROSECONDS = 1000000 };

enum request { NO_REQUEST, STRICT_MODE, FILTER, NO_COUNTER };

static enum request request_in(long number, const long arguments[6])
{
    int option = (int)arguments[0];

    if (number == SYS_seccomp && option == SECCOMP_SET_MODE_STRICT)
        return arguments[1] == 0 ? STRICT_MODE : NO_REQUEST; // libseccomp probes with a bad flag
    if (number == SYS_seccomp)
        return option == SECCOMP_SET_MODE_FILTER ? FILTER : NO_REQUEST;
    if (number == SYS_prctl && option == PR_SET_SECCOMP)
        return arguments[1] == SECCOMP_MODE_STRICT ? STRICT_MODE : FILTER;
    return number == SYS_prctl && option == PR_SET_TSC && arguments[1] == PR_TSC_SIGSEGV
               ? NO_COUNTER
               : NO_REQUEST;
}

bool confinement_may_follow(long number, const long arguments[6])
{
    return request_in(number, arguments) != NO_REQUEST;
}

// Whether the runtime can keep signals out of its slow path, and read the stack safely.
static bool can_record(void)
{
    return seccomp_allows(SYS_rt_sigprocmask, (const long[6]){SIG_SETMASK, 1, 1, 8}) &&
           seccomp_allows(SYS_rt_sigprocmask, (const long[6]){-1, 1, 0, 8});
}

// NULL for one that the kernel is sure to reject.
static struct seccomp_filter *copy_filter(const struct sock_fprog *program)
{
    static struct seccomp_filter allows_nothing;
    static bool is_added;

    if (!system_ends_are_readable(program, sizeof *program) || program->len == 0 ||
        !system_ends_are_readable(program->filter, program->len * sizeof *program->filter))
        return NULL;
    size_t size = program->len * sizeof *program->filter;
    struct seccomp_filter *filter = memory_map(sizeof *filter + size);

    if (filter == NULL)
        return __atomic_exchange_n(&is_added, true, __ATOMIC_RELAXED) ? NULL : &allows_nothing;
    filter->code = memcpy(filter + 1, program->filter, size);
    filter->length = program->len;
    return filter;
}

// Strict mode allows too little to be of use, and has no code.
static struct seccomp_filter *filter_for(enum request request, const long arguments[6])
{
    return request == FILTER        ? copy_filter((const struct sock_fprog *)arguments[2])
           : request == STRICT_MODE ? memory_map(sizeof(struct seccomp_filter))
                                    : NULL;
}

// Its rules on arguments cannot all be tried, so it must allow these calls with small and large
// ones.
static bool lets_trace_grow(const struct seccomp_filter *filter)
{
    static const long calls[] = {SYS_fstat, SYS_fallocate, SYS_mmap, SYS_prlimit64};

    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (!seccomp_filter_allows(filter, calls[i], (const long[6]){0}) ||
            !seccomp_filter_allows(filter, calls[i], (const long[6]){-1, -1, -1, -1, -1, -1}))
            return false;
    }
    return true;
}

// The filter will bind them at once, and one may be about to make a call that was allowed until
// now. The wait has an end, as the count may be left from the threads of a parent process.
static void wait_for_other_threads(void)
{
    uint64_t deadline = clock_now() + clock_ticks_in(LONGEST_WAIT_MICROSECONDS);

    while (seccomp_is_in_use() && clock_now() < deadline)
        continue;
}

long confinement_enter(long number, const long arguments[6])
{
    enum request request = request_in(number, arguments);
    struct seccomp_filter *filter = filter_for(request, arguments);

    if (filter != NULL || request != FILTER)
        dispatch_before_confinement(filter != NULL && !lets_trace_grow(filter));
    if (filter != NULL) {
        cpu_timer_mind_filter(filter);
        filter->binds_all = number == SYS_seccomp && (arguments[1] & SECCOMP_FILTER_FLAG_TSYNC);
        if (filter->binds_all) // they get the installing thread's earlier filters too
            seccomp_spread();
        seccomp_add(filter);
        if (filter->binds_all)
            wait_for_other_threads();
    }
    long result = arch_syscall(number, arguments[0], arguments[1], arguments[2], arguments[3],
                               arguments[4], arguments[5]);

    if (result < 0 && filter != NULL) {
        __atomic_store_n(&filter->is_withdrawn, true, __ATOMIC_RELAXED);
        cpu_timer_keep_signal();
    }
    if (result >= 0 && (request != FILTER || !can_record()))
        process_stop();
    return result;
}

long confinement_lock_memory(int flags)
{
    long result = memory_lock_all(flags, &store_first_page);

    // Under a filter that hides /proc, all that is mapped counts toward the limit.
    if (result != -ENOMEM || !seccomp_has_filters())
        return result;
    dispatch_run_if_recording(store_give_up_room);
    return memory_lock_all(flags, &store_first_page);
}
