// Recurses as deep as its argument says, then makes ordinary calls.
#include <pthread.h>
#include <stdlib.h>

static void after(void)
{
    __asm__ volatile("");
}

__attribute__((noinline)) static void descend(long depth)
{
    if (depth > 1)
        descend(depth - 1);
    __asm__ volatile("");
}

static void *run(void *depth)
{
    descend((long)depth);
    for (int i = 0; i < 10; i++)
        after();
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 20);
    return pthread_create(&thread, &attributes, run, (void *)atol(arguments[count - 1])) != 0 ||
           pthread_join(thread, NULL) != 0;
}
