// Loads a plugin many times, and calls it from two threads.
#include <dlfcn.h>
#include <pthread.h>

enum { LOADS = 300, CALLS = 10 };

static pthread_barrier_t turn;
static long (*volatile in_library)(long);

__attribute__((noinline)) static void call_plugin(void)
{
    pthread_barrier_wait(&turn);
    for (int i = 0; i < CALLS; i++)
        in_library(i);
    pthread_barrier_wait(&turn);
}

static void *second(void *unused)
{
    for (int i = 0; i < LOADS; i++)
        call_plugin();
    return unused;
}

int main(void)
{
    pthread_t thread;

    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&thread, NULL, second, NULL);
    for (int i = 0; i < LOADS; i++) {
        void *plugin = dlopen("./library.so", RTLD_LAZY);

        in_library = (long (*)(long))dlsym(plugin, "in_library");
        call_plugin();
        dlclose(plugin);
    }
    return pthread_join(thread, NULL);
}
