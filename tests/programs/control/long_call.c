// The first snapshot falls at the end of a second of CPU time that a thread spent with no hook.
#include <cprof.h>
#include <pthread.h>
#include <time.h>

static pthread_barrier_t barrier;

static void *spin(void *unused)
{
    for (struct timespec used = {0}; used.tv_sec < 1;)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

static int finish(void)
{
    return 0;
}

int main(void)
{
    pthread_t thread;

    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, spin, NULL);
    pthread_barrier_wait(&barrier);
    cprof_snapshot("during");
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
    cprof_snapshot("after");
    return finish();
}
