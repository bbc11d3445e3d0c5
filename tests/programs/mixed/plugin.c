// The part of host.c's process that has hooks.
#include <stdlib.h>

#include "../light/burn.h"

APART void plugin_leaf(long ms)
{
    burn(ms);
}

APART void plugin_work(long ms)
{
    plugin_leaf(ms);
}

APART void plugin_step(void)
{
    for (int i = 0; i < 20000; i++)
        __asm__ volatile("");
}

APART void plugin_calls_back(void (*function)(void))
{
    function();
}

APART void plugin_allocates(void)
{
    void *volatile block = malloc(1000);

    free(block);
}
