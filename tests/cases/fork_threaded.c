// A thread forks while others start, make records and end, so cprof's locks are often held.
//
// expect edge forker in_child 30
// expect edge in_child work 3000
// expect calls forker 1
// expect stdout failed 0
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int done;
static int failed;

static void *work(void *result)
{
    return result;
}

static void *churn(void *result)
{
    pthread_t thread;

    for (int i = 0; i < 2000 && !done; i++) {
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
    }
    return result;
}

static void in_child(void)
{
    for (int i = 0; i < 100; i++)
        work(NULL);
    _exit(0);
}

static void *forker(void *result)
{
    for (int i = 0, status; i < 30; i++) {
        if (fork() == 0)
            in_child();
        failed += wait(&status) < 0 || status != 0;
    }
    done = 1;
    return result;
}

int main(void)
{
    pthread_t threads[3];

    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, i < 2 ? churn : forker, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    printf("failed %d\n", failed);
}
