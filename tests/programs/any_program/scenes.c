// Built without hooks. Each argument names a scene; "serve" reads more of them from standard input,
// and prints its pid after each.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../light/burn.h"

enum { PART_MS = 100, SLEEPERS = 50 };

static int to_thread[2], to_child[2], done[2];
static void (*in_plugin)(void);

#define BURNER(name, ms)                                                                           \
    APART void name(void)                                                                          \
    {                                                                                              \
        burn(ms);                                                                                  \
    }

BURNER(inner, PART_MS)
BURNER(briefly, 2)
BURNER(in_new_thread, PART_MS)
BURNER(in_new_child, PART_MS)
BURNER(in_old_thread, PART_MS)
BURNER(in_old_child, PART_MS)

APART void work(void)
{
    inner();
}

APART void kernel(void)
{
    static char buffer[1 << 16];
    int source = open("/dev/urandom", O_RDONLY);

    FOR_CPU_MS(3 * PART_MS)
    {
        if (read(source, buffer, sizeof buffer) < 0)
            abort();
    }
}

APART void crash(void)
{
    raise(SIGSEGV);
}

APART void *start_new_thread(void *unused)
{
    in_new_thread();
    return unused;
}

APART void thread(void)
{
    pthread_t new;

    pthread_create(&new, NULL, start_new_thread, NULL);
    pthread_join(new, NULL);
}

APART void child(void)
{
    pid_t pid = fork();

    if (pid == 0) {
        in_new_child();
        _exit(0);
    }
    waitpid(pid, NULL, 0);
}

static void obey(int orders, void (*task)(void))
{
    for (char order; read(orders, &order, 1) == 1;) {
        task();
        if (write(done[1], &order, 1) != 1)
            abort();
    }
}

static void *start_old_thread(void *unused)
{
    obey(to_thread[0], in_old_thread);
    return unused;
}

// A thread and a child that wait for orders.
APART void hire(void)
{
    pthread_t old;

    if (pipe(to_thread) != 0 || pipe(to_child) != 0 || pipe(done) != 0)
        abort();
    if (fork() == 0) {
        close(to_child[1]);
        obey(to_child[0], in_old_child);
        _exit(0);
    }
    pthread_create(&old, NULL, start_old_thread, NULL);
}

APART void order(void)
{
    char byte = 0;

    if (write(to_thread[1], &byte, 1) != 1 || read(done[0], &byte, 1) != 1 ||
        write(to_child[1], &byte, 1) != 1 || read(done[0], &byte, 1) != 1)
        abort();
}

// Unlike most calls, this one is not restarted after a signal or a debugger's stop.
static void *sleep_undisturbed(void *unused)
{
    sigset_t none;

    sigemptyset(&none);
    while (sigtimedwait(&none, NULL, &(struct timespec){.tv_nsec = 20000000}) < 0 &&
           errno == EAGAIN)
        continue;
    abort();
    return unused;
}

APART void sleepers(void)
{
    pthread_t sleeper;

    for (int count = 0; count < SLEEPERS; count++)
        pthread_create(&sleeper, NULL, sleep_undisturbed, NULL);
}

APART void *start_briefly(void *unused)
{
    briefly();
    return unused;
}

static void *start_threads_forever(void *unused)
{
    for (pthread_t brief; pthread_create(&brief, NULL, start_briefly, NULL) == 0;)
        pthread_join(brief, NULL);
    return unused;
}

APART void churn(void)
{
    pthread_t starter;

    pthread_create(&starter, NULL, start_threads_forever, NULL);
}

static void load(const char *path)
{
#ifndef STATIC
    in_plugin = (void (*)(void))dlsym(dlopen(path, RTLD_NOW), "burn_in_plugin");
#endif
    (void)path;
}

APART void from_memory(void)
{
    char path[64];
    int copy = memfd_create("plugin", 0);

    sendfile(copy, open("plugin.so", O_RDONLY), NULL, 1 << 24);
    snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
    load(path);
}

APART void deleted(void)
{
    load("./plugin.so");
    unlink("plugin.so");
}

APART void plugin(void)
{
    in_plugin();
}

APART void leave(void)
{
    if (daemon(1, 0) != 0)
        abort();
}

APART void own_file(void)
{
    close(STDERR_FILENO);
    if (open("data", O_WRONLY | O_CREAT, 0600) != STDERR_FILENO)
        abort();
}

// Whoever opens a file that is leased sends its holder SIGIO.
APART void lease(void)
{
    int file = open("leased", O_RDWR | O_CREAT, 0600);

    if (ftruncate(file, 4096) != 0 || fcntl(file, F_SETLEASE, F_WRLCK) != 0 ||
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) == MAP_FAILED)
        abort();
}

APART void hide(void)
{
    prctl(PR_SET_DUMPABLE, 0);
}

static void play(const char *scene);

APART void serve(void)
{
    char line[64];

    for (printf("%d\n", getpid()); fflush(stdout) == 0 && fgets(line, sizeof line, stdin);
         printf("%d\n", getpid()))
        play(strtok(line, "\n"));
}

static void play(const char *scene)
{
#define ON(name)                                                                                   \
    if (strcmp(scene, #name) == 0)                                                                 \
    name()
    ON(work);
    ON(briefly);
    ON(kernel);
    ON(crash);
    ON(thread);
    ON(child);
    ON(hire);
    ON(order);
    ON(sleepers);
    ON(churn);
    ON(from_memory);
    ON(deleted);
    ON(plugin);
    ON(leave);
    ON(own_file);
    ON(lease);
    ON(hide);
    ON(serve);
    if (strcmp(scene, "sleep") == 0)
        execlp("sleep", "sleep", "0.6", NULL);
    if (strcmp(scene, "fail") == 0)
        exit(3);
}

int main(int count, char **arguments)
{
    for (int index = 1; index < count; index++)
        play(arguments[index]);
    return 0;
}
