// A program without hooks, which plays the scenes that its arguments name. Each part of one takes
// PART_MS of CPU time. It finds plugin.c's functions where they are linked, or else loads them.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "../light/burn.h"

enum { PART_MS = 100, FRAME_SIZE = 1000, PAGES = 3000, IDLE_THREADS = 4 };

static char **rest; // the arguments that are still to come
static pthread_barrier_t barrier;

static void *find(const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);

    return function != NULL ? function : dlsym(dlopen("./libplugin.so", RTLD_NOW), name);
}

#define PLUGIN(name, ...) ((void (*)(__VA_ARGS__))find("plugin_" #name))

APART void host_work(void)
{
    burn(PART_MS);
}

APART void first_caller(void)
{
    PLUGIN(work, long)(PART_MS);
}

APART void second_caller(void)
{
    PLUGIN(work, long)(PART_MS);
}

APART void host_step(void)
{
    for (int i = 0; i < 20000; i++)
        __asm__ volatile("");
}

APART void alternate(void)
{
    void (*step)(void) = PLUGIN(step, void);

    FOR_CPU_MS(2 * PART_MS)
    {
        step();
        host_step();
    }
}

APART void load(void)
{
    PLUGIN(work, long)(0);
}

APART void allocate(void)
{
    PLUGIN(allocates, void)();
}

APART void nap(void)
{
    usleep(3 * PART_MS * 1000);
}

APART void descend(int levels)
{
    volatile char frame[FRAME_SIZE];

    frame[0] = 0;
    levels > frame[0] ? descend(levels - 1) : host_work();
}

APART void library(void)
{
    descend(atoi(*rest++));
}

APART void deep(void)
{
    PLUGIN(calls_back, void (*)(void))(library);
}

APART void in_kernel(void)
{
    static char buffer[1 << 17];
    int random = open("/dev/urandom", O_RDONLY);

    FOR_CPU_MS(PART_MS)
    {
        if (read(random, buffer, sizeof buffer) < 0)
            abort();
    }
    close(random);
}

APART void touch_pages(void)
{
    long size = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, PAGES * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise(pages, PAGES * size, MADV_NOHUGEPAGE);
    for (int i = 0; i < PAGES; i++) {
        pages[i * size] = 1;
        host_step();
    }
}

APART void *worker(void *function)
{
    ((void (*)(void))function)();
    return NULL;
}

static pthread_t start(void (*function)(void))
{
    pthread_attr_t small;
    pthread_t thread;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
    if (pthread_create(&thread, &small, worker, (void *)function) != 0)
        abort();
    return thread;
}

APART void thread(void)
{
    pthread_join(start(host_work), NULL);
}

APART void kernel_thread(void)
{
    pthread_join(start(in_kernel), NULL);
}

APART void work_later(void)
{
    pthread_barrier_wait(&barrier);
    host_work();
}

APART void early_thread(void)
{
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t thread = start(work_later);

    load();
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
}

APART int c11_worker(void *unused)
{
    host_work();
    host_work();
    return unused != NULL;
}

// No wrapper sees this one start.
APART void c11_thread(void)
{
    thrd_t thread;

    thrd_create(&thread, c11_worker, NULL);
    first_caller();
    thrd_join(thread, NULL);
}

APART void load_among_threads(void)
{
    pthread_t one = start(host_work), other = start(host_work);

    burn(PART_MS / 4);
    first_caller();
    pthread_join(one, NULL);
    pthread_join(other, NULL);
}

APART void sleep_often(void)
{
    for (int i = 0; i < 300; i++) {
        host_step();
        if (usleep(200) != 0)
            abort();
    }
}

APART void sleepers(void)
{
    pthread_t threads[IDLE_THREADS];

    for (int i = 0; i < IDLE_THREADS; i++)
        threads[i] = start(sleep_often);
    host_work();
    for (int i = 0; i < IDLE_THREADS; i++)
        pthread_join(threads[i], NULL);
}

// Exits with the number of timers that are left, in hundreds.
APART void churn(void)
{
    static char text[1 << 20];
    size_t size = 0, timers = 0;

    for (int i = 0; i < 2000; i++)
        pthread_join(start(host_step), NULL);
    for (long list = open("/proc/self/timers", O_RDONLY), got;
         (got = read((int)list, text + size, sizeof text - 1 - size)) > 0;)
        size += got;
    for (const char *at = text; (at = strstr(at, "ClockID")) != NULL; at++)
        timers++;
    exit((int)(timers / 100));
}

APART void forked(void)
{
    if (fork() == 0) {
        host_work();
        exit(0);
    }
    wait(NULL);
}

APART void execute(void)
{
    execv(*rest, rest);
    abort();
}

int main(int count, char **arguments)
{
    (void)count;
    for (rest = arguments + 1; *rest != NULL;)
        ((void (*)(void))dlsym(RTLD_DEFAULT, *rest++))();
}
