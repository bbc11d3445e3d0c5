// A library's tiny function is throttled, and the library unloaded, while another thread makes
// calls.
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#ifdef TINY
int TINY(int value)
{
    return value + 1;
}
#else
static atomic_bool done;

static void nap(void)
{
    usleep(1);
}

static void *other(void *unused)
{
    while (!done)
        nap();
    return unused;
}

static void call(const char *path, const char *name, int times)
{
    void *library = dlopen(path, RTLD_NOW);
    int (*function)(int) = dlsym(library, name);

    for (int count = 0; count < times;)
        count = function(count);
    dlclose(library);
}

int main(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, other, NULL);
    for (int round = 0; round < 300; round++)
        call("./hot.so", "hot", 100000);
    call("./few.so", "few", 10);
    done = 1;
    return pthread_join(thread, NULL);
}
#endif
