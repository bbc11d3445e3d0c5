// Loads and unloads libraries. Built twice as a library, with -DSPIN=NAME, and as the program.
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

#ifdef SPIN

void SPIN(long milliseconds)
{
    for (clock_t end = clock() + milliseconds * CLOCKS_PER_SEC / 1000; clock() < end;) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
}

#else

static volatile int count;

__attribute__((noinline)) static void tiny(void)
{
    count++;
}

// Both calls become jumps, and only one of them leads to a hook.
__attribute__((noinline, no_instrument_function)) void step(void *library)
{
    if (library != NULL)
        dlclose(library);
    else
        tiny();
}

int main(void)
{
    dlclose(dlopen("./first.so", RTLD_NOW));
    void *library = dlopen("./first.so", RTLD_NOW);

    for (int i = 0; i < 3000000; i++)
        step(NULL);
    ((void (*)(long))dlsym(library, "first"))(100);
    step(library);
    printf("loaded %d\n", dlopen("./first.so", RTLD_NOW | RTLD_NOLOAD) != NULL);
    return dlopen("./other.so", RTLD_NOW) == NULL;
}

#endif
