// Spends PART_MS of CPU time in each of: its hooks, libc, and a thread that has no hooks.
#include <pthread.h>
#include <stdio.h>

#include "../light/burn.h"

enum { PART_MS = 100 };

APART void tiny(void)
{
    __asm__ volatile("");
}

APART void call_often(void)
{
    FOR_CPU_MS(PART_MS)
    {
        for (int i = 0; i < 10000; i++)
            tiny();
    }
}

APART void print(void)
{
    static char text[400];

    FOR_CPU_MS(PART_MS)
    {
        for (int i = 0; i < 100; i++)
            snprintf(text, sizeof text, "%300d", i);
    }
}

APART __attribute__((no_instrument_function)) void *work_unhooked(void *unused)
{
    burn(PART_MS);
    return unused;
}

int main(void)
{
    pthread_t thread;

    call_often();
    print();
    return pthread_create(&thread, NULL, work_unhooked, NULL) || pthread_join(thread, NULL);
}
