// Allocates and waits through code without hooks.
#define _GNU_SOURCE
#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "scenarios.h"

enum { KINDS = 5, ROUNDS = 20000, THREADS = 4 };

static char **arguments;
static void *volatile kept;

APART static void leaf(size_t size)
{
    free(USED(malloc(size)));
    USED(0);
}

// Random stacks of five kinds of frame. A stack is a number, with a digit for each frame.
typedef void stage(unsigned stack, unsigned rest);
static stage plain, large, variable, aligned, through_libc;
static stage *const stages[] = {NULL, plain, large, variable, aligned, through_libc};
static __thread unsigned seed;

__attribute__((always_inline)) static inline void go_on(unsigned stack, unsigned rest)
{
    if (rest == 0)
        leaf(stack);
    else
        stages[rest % 10](stack, rest / 10);
    USED(0);
}

static void plain(unsigned stack, unsigned rest)
{
    go_on(stack, rest);
}

static void large(unsigned stack, unsigned rest)
{
    char room[5000];

    USED(&room[0]);
    go_on(stack, rest);
}

// It leaves old return addresses as they are, and may bring its callees to any stack pointer.
static void variable(unsigned stack, unsigned rest)
{
    USED(alloca(rand_r(&seed) % 8 * 16 + 1));
    go_on(stack, rest);
}

static void aligned(unsigned stack, unsigned rest)
{
    _Alignas(64) char room[64];

    USED(&room[0]);
    USED(alloca(rand_r(&seed) % 2 * 16 + 1));
    go_on(stack, rest);
}

static int compare(const void *left, const void *right)
{
    go_on(*(const unsigned *)left, *(const unsigned *)right);
    return 0;
}

static void through_libc(unsigned stack, unsigned rest)
{
    USED(USED(&bsearch)(&stack, &rest, 1, sizeof rest, compare));
}

// Each stack allocates its own number of bytes, so the profile can be checked against itself.
APART static void *random_stacks(void *first_seed)
{
    seed = (uintptr_t)first_seed;
    for (int round = 0; round < ROUNDS; round++) {
        unsigned stack = 0, used = 0;

        for (int frames = rand_r(&seed) % 5; frames > 0; frames--) {
            unsigned kind = 1 + rand_r(&seed) % KINDS;

            stack = used & 1u << kind ? stack : stack * 10 + kind;
            used |= 1u << kind;
        }
        go_on(stack, stack);
    }
    return NULL;
}

APART static void model(void)
{
    pthread_t all[THREADS];

    for (uintptr_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&all[i], NULL, random_stacks, (void *)i) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
    USED(random_stacks(NULL));
}

static void *allocate_once(void *size)
{
    leaf((size_t)size);
    return NULL;
}

APART static void threads(void)
{
    pthread_t all[THREADS];

    for (uintptr_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&all[i], NULL, allocate_once, (void *)(i + 1)) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

static void (*report)(void *block, size_t size);
static volatile int interruptions;

// malloc is not safe here, but a pool's report is. Each replaces the one before.
static void interrupt(int number)
{
    static char block;

    report(&block, number);
    interruptions++;
}

APART static void interrupted(void)
{
    report = dlsym(RTLD_DEFAULT, "cprof_pool_alloc");
    signal(SIGALRM, interrupt);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
    for (int i = 0; i < 5; i++)
        random_stacks(NULL);
    signal(SIGALRM, SIG_IGN);
    fprintf(stderr, "%d", interruptions);
    _exit(0);
}

APART static void odd(int depth);

APART static void even(int depth)
{
    leaf(2);
    for (int i = 0; i < 2 && depth > 0; i++) {
        odd(depth - 1);
        even(depth - 3);
    }
}

static void odd(int depth)
{
    leaf(3);
    if (depth > 0)
        even(depth - 1);
    USED(0);
}

APART static void recursion(void)
{
    even(20);
    USED(0);
}

APART static void descend(int depth, size_t size)
{
    if (depth > 0)
        descend(depth - 1, size);
    else
        leaf(size);
    USED(0);
}

APART static void deep(void)
{
    descend(10000, 1);
    descend(40000, 20);
    descend(40000, 20);
    descend(10, 300);
    USED(0);
}

// No table describes this frame.
void without_tables(void (*callee)(size_t), size_t size);
__asm__(".text\n.type without_tables, %function\nwithout_tables:\n"
#ifdef __x86_64__
        "push %rax\nmov %rdi, %rax\nmov %rsi, %rdi\ncall *%rax\npop %rax\nret\n"
#else
        "str x30, [sp, -16]!\nmov x2, x0\nmov x0, x1\nblr x2\nldr x30, [sp], 16\nret\n"
#endif
        ".size without_tables, . - without_tables");

APART static void cut(void)
{
    without_tables(leaf, 7);
    without_tables(leaf, 7);
    leaf(100);
    USED(0);
}

static ucontext_t home;

static void in_fiber(void)
{
    for (int i = 0; i < 3; i++)
        leaf(10);
    USED(0);
}

static void handler(int number)
{
    (void)number;
    leaf(200);
    USED(0);
}

APART static void other_stacks(void)
{
    static char signal_stack[1 << 16];
    ucontext_t fiber;

    for (size_t size = 1 << 17; size >= 1 << 15; size /= 2) {
        getcontext(&fiber);
        fiber.uc_link = &home;
        fiber.uc_stack = (stack_t){
            mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0, size};
        makecontext(&fiber, in_fiber, 0);
        swapcontext(&home, &fiber);
        munmap(fiber.uc_stack.ss_sp, size);
        leaf(1);
    }
    sigaltstack(&(stack_t){signal_stack, 0, sizeof signal_stack}, NULL);
    for (int i = 0; i < 4; i++) {
        sigaction(SIGUSR1,
                  &(struct sigaction){.sa_handler = handler, .sa_flags = i % 2 * SA_ONSTACK}, NULL);
        raise(SIGUSR1);
    }
}

// The libraries are alike but for their names and frames, and take one address in turn.
APART static void call_plugin(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);

    CHECK(plugin != NULL);
    ((void (*)(void (*)(size_t)))dlsym(plugin, "enter"))(leaf);
    dlclose(plugin);
}

APART static void first_caller(const char *path)
{
    call_plugin(path);
    USED(1);
}

APART static void second_caller(const char *path)
{
    call_plugin(path);
    call_plugin(path);
    USED(2);
}

APART static void plugins(void)
{
    for (char **path = arguments + 2; *path != NULL; path++) {
        first_caller(*path);
        second_caller(*path);
    }
}

APART static void *make(size_t size)
{
    return USED(calloc(1, size));
}

APART static void keep(void)
{
    kept = make(48);
}

APART static void lose(void)
{
    USED(make(1000));
}

APART static void wipe_stack(void)
{
    char room[1 << 14];

    explicit_bzero(room, sizeof room);
}

APART static void leaks(void)
{
    keep();
    lose();
    wipe_stack();
    USED(0);
}

APART static void children(void)
{
    leaf(5);
    if (fork() == 0) {
        leaf(60);
        exit(0);
    }
    wait(NULL);
}

APART static void grows(void)
{
    for (int i = 0; i < 30; i++) {
        kept = make(100);
        usleep(5000);
    }
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    arguments = argv;
    SCENARIO(model);
    SCENARIO(interrupted);
    SCENARIO(threads);
    SCENARIO(recursion);
    SCENARIO(deep);
    SCENARIO(cut);
    SCENARIO(other_stacks);
    SCENARIO(plugins);
    SCENARIO(leaks);
    SCENARIO(children);
    SCENARIO(grows);
    return 2;
}
