// The program that wrote light-perf-1.bin.zst and light-timer-1.bin.zst, and whose profile is
// packs/version-1-light.cprof. It was built with cprof-cc -O2, and each function has its own count.
#include <pthread.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) static void leaf(void)
{
    for (int i = 0; i < 400000; i++)
        sink++;
}

static void *worker(void *result)
{
    for (int i = 0; i < 500; i++)
        leaf();
    usleep(100000);
    return result;
}

int main(void)
{
    pthread_t threads[2];

    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}
