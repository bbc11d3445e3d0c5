// The first switch of context leaves the loader alone: a lookup there would clear dlerror's text,
// and wait for the loader's lock.
//
// expect calls switch_once 1
// expect stdout error kept
#include <dlfcn.h>
#include <stdio.h>
#include <ucontext.h>

static void switch_once(void)
{
    static volatile int switches;
    ucontext_t here, left;

    getcontext(&here);
    if (++switches == 1)
        setcontext(&here);
    else if (switches == 2)
        swapcontext(&left, &here);
}

int main(void)
{
    if (dlopen("./absent.so", RTLD_NOW) != NULL)
        return 1;
    switch_once();
    puts(dlerror() != NULL ? "error kept" : "error lost");
    return 0;
}
