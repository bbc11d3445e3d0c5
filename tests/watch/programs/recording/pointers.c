// Passes pointers that cannot be read, or not far. It is a program, or a plugin for host.c.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

#include "../../../programs/harmless/filters.h"
#include "common.h"

enum { PAGE = 4096 };

static char in_executable[2 * PAGE] __attribute__((aligned(PAGE)));
static const char *volatile last;

KEPT const char *watched(const char *label, const char *text)
{
    last = label;
    return text;
}

static void pass(const char *label, const char *text)
{
    errno = EDOM;
    CHECK(watched(label, text) == text && errno == EDOM);
}

// `edge` is the first byte that cannot be read.
static void pass_around(char *edge)
{
    pass("beyond", edge);
    pass("ended", strcpy(edge - 5, "edge"));
    pass("unended", memset(edge - 3, 'x', 3));
}

static void guard(char *pages)
{
    CHECK(mprotect(pages + PAGE, PAGE, PROT_NONE) == 0);
    pass_around(pages + PAGE);
    CHECK(mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE) == 0);
}

static char *map(int flags, int file)
{
    return mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, flags, file, 0);
}

static void *unmap(void *unused)
{
    char *pages = map(MAP_PRIVATE | MAP_ANONYMOUS, -1);

    munmap(pages + PAGE, PAGE);
    pass_around(pages + PAGE);
    return unused;
}

int run(const char *where)
{
    char on_stack[3 * PAGE];
    pthread_t thread;

    pass("null", NULL);
    pass("low", (char *)0x10);
    pass("high", (char *)-1);
    if (strcmp(where, "heap") == 0) {
        for (int i = 0; i < 100; i++) // until the heap has grown
            last = malloc(PAGE);
        guard(aligned_alloc(PAGE, 2 * PAGE));
    } else if (strcmp(where, "executable") == 0) {
        guard(in_executable);
    } else if (strcmp(where, "stack") == 0) {
        guard(on_stack + -(size_t)on_stack % PAGE);
    } else if (strcmp(where, "thread") == 0) {
        pthread_create(&thread, NULL, unmap, NULL);
        pthread_join(thread, NULL);
    } else if (strcmp(where, "file") == 0) {
        int file = memfd_create("short", 0);

        CHECK(ftruncate(file, PAGE) == 0);
        pass_around(map(MAP_SHARED, file) + PAGE);
    } else {
        INSTALL(by_prctl, ON(process_vm_readv, SECCOMP_RET_KILL_PROCESS),
                ALWAYS(SECCOMP_RET_ALLOW));
        unmap(NULL);
    }
    return 0;
}

int main(int count, char **words)
{
    return count != 2 || run(words[1]);
}
