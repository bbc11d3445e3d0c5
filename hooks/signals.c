// Keeps the CPU timer's signal off the program's alternate stack, which may have room for the frame
// of one signal only.
#include <signal.h>
#include <stddef.h>

#include "hooks/next.h"
#include "runtime/os/cpu_timer.h"

// libc's other name for it, in a static program too.
extern __typeof__(sigaction) __sigaction;

static struct next next = {.name = "sigaction"};

FIND_NEXT_AT_START(&next, 1)

// Sanitizers call this before any constructor has run, when it is too early to look for the next.
WEAK_WRAPPER int sigaction(int number, const struct sigaction *wanted, struct sigaction *former)
{
    __typeof__(sigaction) *real = __atomic_load_n(&next.function, __ATOMIC_RELAXED);
    struct sigaction masking;

    real = real != NULL ? real : __sigaction;
    if (!cpu_timer_is_used())
        return real(number, wanted, former);
    if (wanted != NULL && (wanted->sa_flags & SA_ONSTACK)) {
        masking = *wanted;
        cpu_timer_set_masked(&masking.sa_mask, true);
        wanted = &masking;
    }
    int result = real(number, wanted, former);

    if (result == 0 && former != NULL)
        cpu_timer_set_masked(&former->sa_mask, false);
    return result;
}
