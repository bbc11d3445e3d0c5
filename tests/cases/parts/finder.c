// A library that finds plugins by its own RUNPATH and $ORIGIN, and wraps one function of libc's.
#define _GNU_SOURCE
#include "use_plugin.h"

int find_plugins(void)
{
    return use_plugin("alpha.so", "alpha_run") + use_plugin("$ORIGIN/deeper/beta.so", "beta_run");
}

int rand(void)
{
    int (*next)(void) = (int (*)(void))dlsym(RTLD_NEXT, "rand");

    return next != NULL && next != rand && next() >= 0 ? -7 : -1;
}
