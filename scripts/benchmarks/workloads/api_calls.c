// Prints the nanoseconds that one use of a part of cprof.h takes. The argument names the part.
#include <cprof.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define UNHOOKED __attribute__((no_instrument_function))

static const char bytecode[64];

UNHOOKED static double now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

__attribute__((noinline)) static void call(void)
{
    __asm__ volatile("");
}

UNHOOKED static void region(void)
{
    CPROF_REGION("request");
}

__attribute__((noinline)) static void begin_request(void)
{
    cprof_region_begin("request");
}

__attribute__((noinline)) static void end_request(void)
{
    cprof_region_end("request");
}

UNHOOKED static void helpers(void)
{
    begin_request();
    end_request();
}

UNHOOKED static void generated(void)
{
    cprof_code_enter(bytecode);
    cprof_code_leave(bytecode);
}

UNHOOKED static void mark(void)
{
    cprof_mark("cache miss");
}

UNHOOKED static void counter(void)
{
    cprof_counter("queue", 7);
}

UNHOOKED static void pausing(void)
{
    cprof_pause();
    cprof_resume();
}

UNHOOKED static void pool(void)
{
    static char *chunk;

    chunk = chunk != NULL ? chunk : malloc(4096);
    cprof_pool_alloc(chunk + 64, 32);
    cprof_pool_free(chunk + 64);
}

static const struct {
    const char *name;
    void (*use)(void);
    long times;
} parts[] = {
    {"call", call, 2000000},     {"region", region, 2000000},       {"helpers", helpers, 20000},
    {"mark", mark, 2000000},     {"generated", generated, 2000000}, {"counter", counter, 2000000},
    {"pausing", pausing, 20000}, {"pool", pool, 2000000},
};

int main(int argc, char **argv)
{
    cprof_code_add(bytecode, sizeof bytecode, "script");
    for (size_t i = 0; argc > 1 && i < sizeof parts / sizeof parts[0]; i++) {
        if (strcmp(argv[1], parts[i].name) != 0)
            continue;
        double start = now_ns();

        for (long done = 0; done < parts[i].times; done++)
            parts[i].use();
        printf("%f\n", (now_ns() - start) / (double)parts[i].times);
        return 0;
    }
    return 2;
}
