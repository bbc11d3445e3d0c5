// Functions named lost_* allocate blocks that are lost at exit; kept_* ones, blocks that are not.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenarios.h"

#define ALLOCATOR(name)                                                                            \
    APART static void **name(size_t size)                                                          \
    {                                                                                              \
        return USED(calloc(1, size));                                                              \
    }

ALLOCATOR(lost_alone)
ALLOCATOR(lost_list)
ALLOCATOR(lost_payload)
ALLOCATOR(lost_cycle)
ALLOCATOR(lost_large)
ALLOCATOR(lost_behind_freed)
ALLOCATOR(lost_last)
ALLOCATOR(lost_in_thread)
ALLOCATOR(kept_table)
ALLOCATOR(kept_list)
ALLOCATOR(kept_payload)
ALLOCATOR(kept_inside)
ALLOCATOR(kept_in_array)
ALLOCATOR(kept_in_mapping)
ALLOCATOR(kept_in_storage)
ALLOCATOR(kept_on_stack)
ALLOCATOR(kept_in_register)
ALLOCATOR(kept_moving)
ALLOCATOR(kept_in_slack)

void **table, *inside, *array[100];
__thread void *storage;
static sem_t ready;

static void **make_list(int length, void **(*node)(size_t), void **(*payload)(size_t))
{
    void **head = NULL;

    for (int i = 0; i < length; i++) {
        void **next = head;

        head = node(32);
        head[0] = next;
        head[1] = payload(200);
    }
    return head;
}

APART static void shapes(void)
{
    void **cycle = lost_cycle(48), **freed = USED(malloc(600));

    lost_alone(100);
    make_list(50, lost_list, lost_payload);
    *(void **)(*cycle = lost_cycle(48)) = cycle;
    lost_large(1 << 20)[1000] = lost_alone(11);
    freed[40] = lost_behind_freed(64);
    free(USED(freed));
    table = kept_table(80);
    table[3] = make_list(100, kept_list, kept_payload);
    inside = (char *)kept_inside(500) + 123;
    for (int i = 0; i < 100; i++)
        array[i] = kept_in_array(10);
    storage = kept_in_storage(24);
    lost_last(1000); // the allocator's pointer to the rest of the heap is within it
}

static void **map(size_t size, int rights, int flags, int descriptor)
{
    void *pages = mmap(NULL, size, rights, flags | MAP_NORESERVE, descriptor, 0);

    CHECK(pages != MAP_FAILED);
    return pages;
}

// Some of this memory cannot be read, and most of it must not be touched.
APART static void mappings(void)
{
    int both = PROT_READ | PROT_WRITE, anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
    void **sealed = map(4096, both, anonymous, -1), *guarded;

    map(16ul << 30, both, anonymous, -1)[1 << 30] = kept_in_mapping(1);
    map(4096, both, MAP_SHARED | MAP_ANONYMOUS, -1)[9] = kept_in_mapping(2);
    sealed[5] = kept_in_mapping(4);
    mprotect(sealed, 4096, PROT_READ);
    map(4ul << 40, PROT_NONE, anonymous, -1);
    map(16384, both, MAP_PRIVATE, open("empty", O_RDWR | O_CREAT, 0600));
    CHECK(posix_memalign(&guarded, 4096, 3 * 4096) == 0);
    table = guarded;
    table[2 * 4096 / sizeof *table] = kept_payload(8);
    mprotect(guarded, 4096, PROT_NONE);
    lost_alone(100);
}

APART static void too_much(void)
{
    map(2ul << 40, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    lost_alone(100);
}

APART static void exit_deep(void)
{
    void *volatile local = kept_on_stack(40);

    (void)local;
    lost_alone(100);
    exit(0);
}

static void *ends(void *result)
{
    void *volatile local = lost_in_thread(70);

    (void)local;
    return result;
}

static void *blocks(void *result)
{
    void *volatile local = kept_on_stack(40);
    struct epoll_event event;
    sigset_t all;

    storage = kept_in_storage(24);
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    int poller = epoll_create1(0);

    sem_post(&ready);
    epoll_wait(poller, &event, 1, -1);
    CHECK(local == NULL); // the wait must never end
    return result;
}

// The pointer is made whole only in a register.
static void *spins(void *inverted)
{
    uintptr_t pointer = (uintptr_t)inverted;

    sem_post(&ready);
    for (pointer = ~USED(pointer);;)
        __asm__ volatile("" : "+r"(pointer));
}

static void *reallocates(void *result)
{
    void **block = USED(malloc(8));

    *block = kept_moving(30);
    sem_post(&ready);
    for (size_t round = 0;; round++)
        block = USED(realloc(block, round % 2 ? 8 : 100000));
    return result;
}

static void *spawns(void *result)
{
    sem_post(&ready);
    for (pthread_t thread;; pthread_join(thread, NULL))
        CHECK(pthread_create(&thread, NULL, (void *(*)(void *))strdup, "") == 0);
    return result;
}

static void start(void *(*function)(void *), void *argument)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, function, argument) == 0);
    sem_wait(&ready);
}

APART static void end_a_thread(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, ends, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

APART static void threads(void)
{
    signal(SIGCHLD, (void (*)(int))abort);
    start(blocks, NULL);
    start(spins, (void *)~(uintptr_t)kept_in_register(56));
    start(reallocates, NULL);
    end_a_thread();
    usleep(20000);
}

APART static void ended_threads(void)
{
    end_a_thread();
    usleep(20000);
}

APART static void churning_threads(void)
{
    start(spawns, NULL);
    start(spawns, NULL);
    lost_alone(100);
}

static void *outlives(void *first)
{
    sem_post(&ready);
    pthread_join((pthread_t)first, NULL);
    exit_deep();
    return NULL;
}

APART static void first_thread_ends(void)
{
    start(outlives, (void *)pthread_self());
    pthread_exit(NULL);
}

enum { GUARD_INSTALL = 102, GUARDED_STACK = 256 << 10 };

// Its pointer lies deep enough for no later frame to overwrite it.
APART static void lose_deep(void)
{
    void *volatile deep[2000];

    deep[0] = lost_in_thread(70);
    (void)deep;
}

static void *loses(void *stays)
{
    void *volatile local = stays != NULL ? kept_on_stack(40) : NULL;

    lose_deep();
    sem_post(&ready);
    while (local != NULL)
        pause();
    return NULL;
}

// As glibc 2.42 makes them: one mapping, with a guard page below each stack.
APART static void guards_in_stacks(void)
{
    char *stacks = (char *)map(4ul * GUARDED_STACK, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1);
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    for (size_t i = 0; i < 4; i++) {
        char *guard = stacks + i * GUARDED_STACK;

        // Before Linux 6.13, glibc does the same.
        CHECK(madvise(guard, 4096, GUARD_INSTALL) == 0 || mprotect(guard, 4096, PROT_NONE) == 0);
        pthread_attr_setstack(&attributes, guard + 4096, GUARDED_STACK - 4096);
        CHECK(pthread_create(&thread, &attributes, loses, i % 2 ? stacks : NULL) == 0);
        sem_wait(&ready);
        if (i % 2 == 0)
            pthread_join(thread, NULL);
    }
    usleep(20000);
}

// The last word that malloc_usable_size grants holds a pointer. One that realloc cut off does not.
APART static void slack(void)
{
    static const size_t sizes[] = {16, 33, 1200, 200001};
    void **shrunk = kept_in_array(24);

    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        void **block = array[i] = kept_in_array(sizes[i]);

        block[malloc_usable_size(block) / sizeof *block - 1] = kept_in_slack(10);
    }
    shrunk[2] = lost_alone(100);
    table = USED(realloc(shrunk, 16));
}

APART static void own_break(void)
{
    void **taken;

    array[0] = kept_in_array(10);
    taken = sbrk(4096);
    taken[7] = kept_in_mapping(5);
    lost_alone(100);
}

// The children's parent has a list in `table`, of `inherited_nodes` nodes.
static int inherited_nodes;

static void **last_node(void)
{
    void **node = table;

    while (node[0] != NULL)
        node = node[0];
    return node;
}

static void **new_node(size_t size)
{
    return USED(calloc(1, size));
}

static void in_children(int count, void (*job)(void))
{
    for (int i = 0, status; i < count; i++) {
        if (fork() == 0) {
            job();
            exit(0);
        }
        CHECK(wait(&status) > 0 && status == 0);
    }
}

APART static void child_keeps_and_loses(void)
{
    void **freed = USED(malloc(600));

    last_node()[2] = kept_payload(7);
    ((void **)inside)[100000] = kept_payload(9);
    array[0] = kept_in_array(10);
    storage = kept_in_storage(24);
    freed[40] = lost_behind_freed(64);
    free(USED(freed));
    *lost_list(32) = lost_payload(200);
    lost_large(1 << 20);
}

APART static void child_loses_the_holder(void)
{
    last_node()[2] = lost_alone(100);
    table = NULL;
}

// While a child of its own lives, the pages that it wrote are shared again.
APART static void child_has_a_child(void)
{
    int ends[2];

    array[0] = kept_in_array(10);
    last_node()[2] = kept_payload(7);
    lost_alone(100);
    CHECK(pipe(ends) == 0);
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
        syscall(SYS_close, ends[1]);
        syscall(SYS_exit_group, syscall(SYS_read, ends[0], ends, 1));
    }
}

static void make_inheritance(void)
{
    table = make_list(inherited_nodes, new_node, new_node);
    inside = new_node(1 << 20);
}

APART static void children(void)
{
    make_inheritance();
    in_children(3, child_keeps_and_loses);
}

APART static void children_lose_holders(void)
{
    make_inheritance();
    in_children(3, child_loses_the_holder);
}

APART static void grandchildren(void)
{
    make_inheritance();
    in_children(3, child_has_a_child);
}

APART static void locked(void)
{
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    shapes();
    array[0] = kept_in_array(3 << 20);
}

APART static void sandboxed(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };

    end_a_thread();
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
}

// Each block of the chain has a call path of its own.
#define LINK(at) at = (void **)(*at = USED(calloc(1, 16)))
#define TEN_TIMES(step) step, step, step, step, step, step, step, step, step, step

APART static void long_chain(void)
{
    void **at = &inside;

    TEN_TIMES((LINK(at), LINK(at), LINK(at), LINK(at), LINK(at)));
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2 && sem_init(&ready, 0, 0) == 0);
    inherited_nodes = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1;
    SCENARIO(shapes);
    SCENARIO(mappings);
    SCENARIO(too_much);
    SCENARIO(exit_deep);
    SCENARIO(threads);
    SCENARIO(ended_threads);
    SCENARIO(churning_threads);
    SCENARIO(first_thread_ends);
    SCENARIO(guards_in_stacks);
    SCENARIO(slack);
    SCENARIO(own_break);
    SCENARIO(children);
    SCENARIO(children_lose_holders);
    SCENARIO(grandchildren);
    SCENARIO(locked);
    SCENARIO(sandboxed);
    SCENARIO(long_chain);
    return 2;
}
