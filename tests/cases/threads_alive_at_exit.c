// At exit, some threads are asleep in a call, and others are calling and starting more threads.
//
// expect calls sleeper 3
// expect edge sleeper work 3000
// expect edge sleeper rest 3
// expect calls spinner 2
#include <pthread.h>
#include <unistd.h>

static pthread_barrier_t ready;

static void *work(void *result)
{
    return result;
}

static void rest(void)
{
    pthread_barrier_wait(&ready);
    pause();
}

static void *sleeper(void *result)
{
    for (int i = 0; i < 1000; i++)
        work(NULL);
    rest();
    return result;
}

static void *spinner(void *starts_threads)
{
    pthread_t thread;

    pthread_barrier_wait(&ready);
    while (work(&ready) != NULL) {
        if (starts_threads != NULL && pthread_create(&thread, NULL, work, NULL) == 0)
            pthread_join(thread, NULL);
    }
    return NULL;
}

int main(void)
{
    pthread_t thread;

    pthread_barrier_init(&ready, NULL, 6);
    for (int i = 0; i < 5; i++) {
        pthread_create(&thread, NULL, i < 3 ? sleeper : spinner, i == 3 ? &ready : NULL);
        pthread_detach(thread);
    }
    pthread_barrier_wait(&ready);
    usleep(2000);
}
