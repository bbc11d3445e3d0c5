// Threads load, run and unload one library, each while the others' samples in it are waiting.
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

static void once(void)
{
    void *library = dlopen("./first.so", RTLD_NOW);

    ((void (*)(long))dlsym(library, "first"))(1);
    dlclose(library);
}

static void *worker(void *unused)
{
    for (int i = 0; i < 200; i++)
        once();
    return unused;
}

int main(void)
{
    pthread_t threads[3];

    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
