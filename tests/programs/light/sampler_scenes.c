// What only a sampler outside has to cope with. Plays the scene that its first argument names.
#define _GNU_SOURCE
#include <alloca.h>
#include <cprof.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

enum { PART_MS = 100, CHILDREN = 100, THREADS = 600, LEVELS = 10 };

IN_CALLER void spin_us(long microseconds)
{
    struct timespec start, now;

    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 <
           microseconds);
}

APART void recorded(long microseconds)
{
    spin_us(microseconds);
}

APART void unrecorded(long microseconds)
{
    spin_us(microseconds);
}

APART void flicker(void (*stop)(void), void (*go_on)(void), long microseconds)
{
    FOR_CPU_MS(3 * PART_MS)
    {
        recorded(microseconds);
        stop();
        unrecorded(microseconds);
        go_on();
    }
}

APART void long_nap(void)
{
    usleep(3 * PART_MS * 1000);
}

APART void short_naps(void)
{
    for (int i = 0; i < 3 * PART_MS / 2; i++)
        usleep(2000);
}

// Its frame's size is not in its code.
APART void uneven_nap(size_t size)
{
    __asm__ volatile("" : : "r"(alloca(size)) : "memory");
    usleep(PART_MS * 1000);
}

APART void left(unsigned turns);
APART void right(unsigned turns);

APART void left(unsigned turns)
{
    turns <= 1 ? recorded(1000) : turns & 1 ? left(turns / 2) : right(turns / 2);
}

APART void right(unsigned turns)
{
    turns <= 1 ? recorded(1000) : turns & 1 ? left(turns / 2) : right(turns / 2);
}

APART void *worker(void *turns)
{
    left((unsigned)(size_t)turns % 4 + (1 << LEVELS));
    return NULL;
}

APART void threads(void)
{
    for (size_t i = 0; i < THREADS; i++) {
        pthread_t thread;

        pthread_create(&thread, NULL, worker, (void *)i);
        pthread_join(thread, NULL);
    }
}

APART void forks(void)
{
    for (int i = 0; i < CHILDREN; i++) {
        if (fork() == 0) {
            recorded(2000);
            exit(0);
        }
        wait(NULL);
    }
}

// With LD_BIND_NOT, each call goes through the PLT and the loader's lazy binder.
APART void binds(const char *text)
{
    FOR_CPU_MS(3 * PART_MS)
    {
        for (int i = 0; i < 100; i++)
            __asm__ volatile("" : : "r"(strspn(text, "ab")) : "memory");
    }
}

APART void burn_part(void)
{
    burn(PART_MS);
}

// On a new thread's stack, most of the array's pages have never been touched.
APART void *sparse_frame(void *unused)
{
    char array[40 << 10];

    __asm__ volatile("" : : "r"(array) : "memory");
    for (int i = 0; i < 5; i++)
        burn_part();
    return unused;
}

APART void sparse(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, sparse_frame, NULL);
    pthread_join(thread, NULL);
}

APART void *nothing(void *unused)
{
    return unused;
}

APART void accept_request(void)
{
    spin_us(200);
}

// Each request takes less than a period, and its thread much less.
APART void serves(void)
{
    for (int i = 0; i < 2000; i++) {
        pthread_t thread;

        accept_request();
        pthread_create(&thread, NULL, nothing, NULL);
        pthread_join(thread, NULL);
    }
}

APART void *brief(void *unused)
{
    spin_us(700);
    return unused;
}

APART void briefly(void)
{
    for (int i = 0; i < 1000; i++) {
        pthread_t thread;

        pthread_create(&thread, NULL, brief, NULL);
        pthread_join(thread, NULL);
    }
}

APART void before_span(void)
{
    burn(20);
}

APART void span(void)
{
    before_span();
    cprof_snapshot("from");
    burn_part();
    cprof_snapshot("to");
}

int main(int count, char **arguments)
{
    const char *scene = arguments[1];
    long number = count > 2 ? atol(arguments[2]) : 0;

#define ON(name) if (strcmp(scene, name) == 0)
    ON("process") flicker(cprof_pause, cprof_resume, number);
    ON("thread") flicker(cprof_pause_thread, cprof_resume_thread, number);
    ON("naps") short_naps(), long_nap(), uneven_nap(number);
    ON("threads") threads();
    ON("sparse") sparse();
    ON("forks") forks();
    ON("serves") serves();
    ON("briefly") briefly();
    ON("span") span();
    ON("binds") binds(scene);
}
