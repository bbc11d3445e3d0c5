// `gives_up` takes 1 ms and jumps back to `recovers`, which then takes 4 ms; ten times. JUMP is the
// function that jumps, and KEPT says whether `gives_up` may be inlined.
#include <setjmp.h>

#include "known.h"

#ifndef JUMP
#define JUMP siglongjmp
#define KEPT APART
#endif

static sigjmp_buf landing;

static KEPT void gives_up(void)
{
    burn(MILLISECOND);
    JUMP(landing, 1);
}

APART static void recovers(void)
{
    if (sigsetjmp(landing, 0) == 0)
        gives_up();
    burn(4 * MILLISECOND);
}

int main(void)
{
    for (int i = 0; i < 10; i++)
        recovers();
    return 0;
}
