// Gives each kind of measurement something to count.
#include <cprof.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *volatile block;

static void allocate(void)
{
    block = malloc(100); // runs 7 times
    free(block);
}

static void *wait_in_vain(void *unused)
{
    struct timespec deadline;

    (void)unused;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec = 0;
    return pthread_mutex_timedlock(&mutex, &deadline) == 0 ? &mutex : NULL;
}

int main(void)
{
    pthread_t thread;
    void *taken;

    for (int i = 0; i < 7; i++) {
        CPROF_REGION("request");
        allocate();
    }
    pthread_mutex_lock(&mutex);
    pthread_create(&thread, NULL, wait_in_vain, NULL);
    pthread_join(thread, &taken);
    return taken != NULL;
}
