// Programs that patching could harm. The argument names one.
#define _GNU_SOURCE
#include <cprof.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))
#define NO_HOOKS __attribute__((noipa, no_instrument_function))

static volatile int never, is_running, sink;

KEEP static int one(int value)
{
    return value + 1;
}

KEEP static int two(int value)
{
    return value + 2;
}

// It runs before the slot for puts has been relocated.
static int (*resolve(void))(int)
{
    if (never)
        puts("never");
    return one;
}

static int chosen(int value) __attribute__((ifunc("resolve")));
int (*volatile by_resolver)(int) = chosen;

// The compiler makes this one jump, like a PLT entry's.
int (*implementation)(int);

NO_HOOKS static int dispatches(int value)
{
    return implementation(value);
}

KEEP static int uses_dispatch(int value)
{
    return implementation == one || implementation == two ? dispatches(value) + 1 : 0;
}

KEEP static void dispatch(void)
{
    implementation = (int (*)(int))0x100000; // as if its library had been unloaded
    uses_dispatch(0);
    for (int i = 0; i < 1000; i++) {
        implementation = i == 0 ? one : two;
        uses_dispatch(i);
    }
}

KEEP static int calls_one(int value)
{
    return one(value) * 10;
}

KEEP static int jumps_to_one(int value)
{
    return one(value);
}

// Writes a jump over a function's start, as a mocking library does.
KEEP static void detour(void)
{
    char *start = (char *)one;
    int distance = (int)((char *)two - start - 5);

    printf("%d %d ", calls_one(0) + calls_one(0), jumps_to_one(0) + jumps_to_one(0));
    mprotect(start - (long)start % 4096, 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
    start[0] = (char)0xe9;
    memcpy(start + 1, &distance, sizeof distance);
    printf("%d %d\n", calls_one(0) + calls_one(0), jumps_to_one(0) + jumps_to_one(0));
}

KEEP static void spin(void)
{
    for (;;)
        is_running = one(0);
}

static void clean_up(void *count)
{
    ++*(int *)count;
}

static void *cancellable(void *count)
{
    void (*volatile may_throw)(void) = spin;

    pthread_cleanup_push(clean_up, count);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); // NOLINT(cert-pos47-c)
    may_throw();
    pthread_cleanup_pop(0);
    return NULL;
}

KEEP static void cancel(void)
{
    int cleaned = 0;

    for (int i = 0; i < 50; i++) {
        pthread_t thread;

        is_running = 0;
        pthread_create(&thread, NULL, cancellable, &cleaned);
        do
            usleep(300);
        while (!is_running);
        pthread_cancel(thread);
        pthread_join(thread, NULL);
    }
    printf("%d\n", cleaned);
}

KEEP static int jumps_by_pointer(int value)
{
    return by_resolver(value);
}

static void *keep_jumping(void *unused)
{
    while (is_running)
        sink = jumps_by_pointer(0);
    return unused;
}

KEEP static void pauses(void)
{
    pthread_t thread;

    is_running = 1;
    pthread_create(&thread, NULL, keep_jumping, NULL);
    for (int i = 0; i < 500; i++) {
        usleep(50);
        cprof_pause();
        usleep(50);
        cprof_resume();
    }
    is_running = 0;
    pthread_join(thread, NULL);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {
        {"dispatch", dispatch}, {"detour", detour}, {"cancel", cancel}, {"pauses", pauses}};

    for (size_t i = 0; count > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(arguments[1], scenes[i].name) == 0)
            scenes[i].run();
    }
    return 0;
}
