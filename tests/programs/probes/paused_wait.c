// A thread waits for a lock through a pause.
#include <cprof.h>
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *waiter(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    return unused;
}

int main(void)
{
    pthread_t thread;

    pthread_mutex_lock(&mutex);
    pthread_create(&thread, NULL, waiter, NULL);
    while (__atomic_load_n(&mutex.__data.__lock, __ATOMIC_RELAXED) != 2) // glibc's "has waiters"
        usleep(1000);
    cprof_pause();
    usleep(300000);
    cprof_resume();
    pthread_mutex_unlock(&mutex);
    return pthread_join(thread, NULL);
}
