// Jobs whose profile must cost no more than they grow. Usage: growing_jobs KIND SIZE
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define FOURTEEN(call)                                                                             \
    call, call, call, call, call, call, call, call, call, call, call, call, call, call

enum { THREADS_AT_ONCE = 8, CHILDREN_OF_HEAP = 20, BLOCK = 4096 };

static volatile long sum;
static void *volatile blocks;

KEPT static void leaf(void)
{
    sum++;
}

KEPT static void branch(void)
{
    FOURTEEN(leaf());
    sum++;
}

// With 210 call paths.
static void *worker(void *unused)
{
    FOURTEEN(branch());
    return unused;
}

static void start_threads(long count)
{
    pthread_t threads[THREADS_AT_ONCE];

    for (; count > 0; count -= THREADS_AT_ONCE) {
        for (int i = 0; i < THREADS_AT_ONCE; i++)
            pthread_create(&threads[i], NULL, worker, NULL);
        for (int i = 0; i < THREADS_AT_ONCE; i++)
            pthread_join(threads[i], NULL);
    }
}

static void start_children(long count, const char *ending)
{
    for (; count > 0; count--) {
        if (fork() == 0) {
            leaf();
            blocks = malloc(10);
            if (strcmp(ending, "exec") == 0)
                execl("/bin/true", "true", NULL);
            (strcmp(ending, "_exit") == 0 ? _exit : exit)(0);
        }
        wait(NULL);
    }
}

KEPT static void divide(long size)
{
    if (size > 1) {
        divide(size / 2);
        divide(size - size / 2);
    }
    sum++;
}

static void fill_heap(long mebibytes)
{
    for (long count = (mebibytes << 20) / BLOCK; count > 0; count--) {
        void **block = memset(malloc(BLOCK), 1, BLOCK);

        *block = blocks;
        blocks = block;
    }
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    const char *kind = arguments[1];
    long size = strtol(arguments[2], NULL, 10);

    if (strcmp(kind, "threads") == 0) {
        start_threads(size);
    } else if (strcmp(kind, "recursion") == 0) {
        divide(size);
    } else if (strcmp(kind, "heap") == 0) {
        fill_heap(size);
        start_children(CHILDREN_OF_HEAP, "exit");
    } else {
        start_children(size, kind);
    }
    return 0;
}
