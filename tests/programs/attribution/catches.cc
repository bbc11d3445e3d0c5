// `gives_up` takes 1 ms and throws to `recovers`, which then takes 4 ms; ten times. KEPT says
// whether the two may be inlined.
#include "known.h"

#ifndef KEPT
#define KEPT APART
#endif

static KEPT void gives_up()
{
    burn(MILLISECOND);
    throw 1;
}

static KEPT void recovers()
{
    try {
        gives_up();
    } catch (int) {
        burn(MILLISECOND);
    }
    burn(3 * MILLISECOND);
}

extern "C" int run()
{
    for (int i = 0; i < 10; i++)
        recovers();
    return 0;
}

#ifdef AT_LOAD
#include <thread>

__attribute__((constructor)) static void run_at_load()
{
    std::thread(run).join();
}
#endif

int main()
{
    return run();
}
