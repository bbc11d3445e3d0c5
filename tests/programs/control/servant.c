// Obeys the commands in its arguments or, with none, the lines of its input. It answers each line
// with its pid once that is done, and then waits: so a test knows exactly what it has called.
#define _GNU_SOURCE
#include <cprof.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define UNSEEN __attribute__((no_instrument_function))
#define SEEN __attribute__((noinline))

enum { THREADS = 3, LEVELS = 10 };

static char ***script; // the next argument, in memory that children share; or NULL
static char *own_path;
static void *held[16];
static int held_count;

UNSEEN static void serve(void);

SEEN static void alpha(void)
{
    __asm__ volatile("");
}

SEEN static void beta(void)
{
    __asm__ volatile("");
}

UNSEEN static long now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

SEEN static void spin(long milliseconds)
{
    for (long end = now_ms() + milliseconds; now_ms() < end;)
        beta();
}

SEEN static void outer(void)
{
    serve();
}

SEEN static void inner(void)
{
    serve();
}

SEEN static void session(void)
{
    serve();
}

// No call comes straight from libc, whose debug information is slow to read.
UNSEEN static void *in_thread(void *function)
{
    ((void (*)(void))function)();
    __asm__ volatile("");
    return NULL;
}

SEEN static void hold(long size)
{
    held[held_count++] = malloc(size);
}

SEEN static void wait_for_lock(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct timespec soon;

    pthread_mutex_lock(&lock);
    clock_gettime(CLOCK_REALTIME, &soon);
    pthread_mutex_timedlock(&lock, &soon);
    pthread_mutex_unlock(&lock);
}

// 1,024 calls of alpha, each on a path of its own: some 250 KB of records.
UNSEEN static void fan_out(int level)
{
    for (int side = 0; side < 2; side++) {
        cprof_region_begin((char[]){(char)('0' + level), (char)('l' + side), '\0'});
        if (level + 1 < LEVELS)
            fan_out(level + 1);
        else
            alpha();
        cprof_region_end(NULL);
    }
}

SEEN static void wide(void)
{
    fan_out(0);
}

UNSEEN static void crowd(long children)
{
    for (long child = 0; child < children; child++) {
        pthread_t threads[THREADS];

        if (fork() != 0)
            continue;
        for (int i = 0; i < THREADS; i++)
            pthread_create(&threads[i], NULL, in_thread, wide);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        exit(0);
    }
    while (wait(NULL) > 0)
        continue;
}

// The child serves until it is told to leave. With "exec" it is a new program, and takes input.
UNSEEN static void hand_over(bool executes, bool waits)
{
    if (fork() == 0) {
        if (executes)
            execl(own_path, own_path, NULL);
        beta();
        serve();
        exit(0);
    }
    if (!waits)
        exit(0);
    wait(NULL);
}

UNSEEN static void obey(const char *command, const char *operand)
{
    long number = atol(operand);
    pthread_t thread;

#define ON(name) if (strcmp(command, name) == 0)
    ON("alpha") for (long i = 0; i < number; i++) alpha();
    ON("beta") for (long i = 0; i < number; i++) beta();
    ON("spin") spin(number);
    ON("sleep") usleep(number * 1000);
    ON("wide") wide();
    ON("crowd") crowd(number);
    ON("outer") outer();
    ON("inner") inner();
    ON("thread") pthread_create(&thread, NULL, in_thread, session), pthread_join(thread, NULL);
    ON("fork") hand_over(false, true);
    ON("exec") hand_over(true, true);
    ON("daemon") hand_over(false, false);
    ON("hold") hold(number);
    ON("release") free(held[--held_count]);
    ON("wait") wait_for_lock();
    ON("close") closefrom(3);
    ON("say") dprintf(STDOUT_FILENO, "%s\n", operand);
    ON("snapshot") dprintf(STDERR_FILENO, "snapshot: %d\n", cprof_snapshot(operand));
    ON("raise") raise((int)number);
    ON("exit") exit((int)number);
}

UNSEEN static bool next_command(char *line, int size)
{
    if (script)
        return **script && snprintf(line, size, "%s", *(*script)++) > 0;
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    return fgets(line, size, stdin);
}

UNSEEN static void serve(void)
{
    for (char line[256]; next_command(line, sizeof line) && strncmp(line, "leave", 5) != 0;) {
        line[strcspn(line, "\n")] = '\0';
        char *operand = line + strcspn(line, " ");

        if (*operand)
            *operand++ = '\0';
        obey(line, operand);
    }
}

UNSEEN int main(int count, char **arguments)
{
    own_path = arguments[0];
    if (count > 1) {
        script =
            mmap(NULL, sizeof *script, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        *script = arguments + 1;
    }
    setvbuf(stdin, NULL, _IONBF, 0);
    session();
    return 0;
}
