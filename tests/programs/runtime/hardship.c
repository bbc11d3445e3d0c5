// Makes 21,845 call paths on each of two threads, after bringing on itself the hardships that its
// arguments name; and in each of two children, if the last is "fork". Fails if it notices cprof.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../cases/parts/many_paths.h"

#define UNSEEN __attribute__((no_instrument_function))

static pthread_barrier_t start;

UNSEEN static void limit(int resource, rlim_t value)
{
    if (setrlimit(resource, &(struct rlimit){value, value}) != 0)
        abort();
}

UNSEEN static void bring_on(const char *hardship)
{
    if (strcmp(hardship, "close") == 0) {
        closefrom(3);
    } else if (strcmp(hardship, "descriptors") == 0) {
        limit(RLIMIT_NOFILE, 3);
    } else if (strcmp(hardship, "file-size") == 0) {
        limit(RLIMIT_FSIZE, 1000);
    } else if (strcmp(hardship, "memory") == 0) {
        limit(RLIMIT_AS, 1 << 20);
    } else if (strcmp(hardship, "delete") == 0) {
        unlink("trace.bin");
    } else if (strcmp(hardship, "replace") == 0) {
        unlink("trace.bin");
        close(creat("trace.bin", 0600));
    } else if (strcmp(hardship, "deaf") == 0) {
        int ends[2];

        if (pipe(ends) != 0 || dup2(ends[1], STDERR_FILENO) < 0 || close(ends[0]) != 0)
            abort();
    } else if (strcmp(hardship, "fork") != 0) {
        abort();
    }
}

UNSEEN static void make_paths(void)
{
    errno = EDOM;
    path_0();
    if (errno != EDOM)
        abort();
}

UNSEEN static void *other_thread(void *result)
{
    pthread_barrier_wait(&start);
    make_paths();
    return result;
}

int main(int count, char **arguments)
{
    pthread_t thread;
    int status = 0;

    pthread_barrier_init(&start, NULL, 2);
    pthread_create(&thread, NULL, other_thread, NULL);
    for (int i = 1; i < count; i++)
        bring_on(arguments[i]);
    make_paths();
    pthread_barrier_wait(&start);
    pthread_join(thread, NULL);
    for (int i = 0; i < 2 && strcmp(arguments[count - 1], "fork") == 0; i++) {
        if (fork() == 0) {
            make_paths();
            exit(0);
        }
        if (wait(&status) < 0 || status != 0)
            abort();
    }
    return write(STDOUT_FILENO, "done\n", 5) != 5;
}
