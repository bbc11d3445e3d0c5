// The first pthread_cancel installs glibc's handler for the signal that the CPU timer shares.
// And a cancellation that is asynchronous may have to unwind from one of light mode's stubs.
#include <pthread.h>

#include "hooks/next.h"
#include "runtime/code/stubs.h"
#include "runtime/os/cpu_timer.h"

static struct next next = {.name = "pthread_cancel"};

FIND_NEXT_AT_START(&next, 1)

WEAK_WRAPPER int pthread_cancel(pthread_t thread)
{
    stubs_register_unwind_tables();
    int result = ((__typeof__(pthread_cancel) *)find_next(&next))(thread);

    cpu_timer_keep_signal();
    return result;
}
