// Makes each kind of call and tail jump 1,000 times. With -DLIBRARY, it is the program's library.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, used))
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))

typedef long step(long);
step in_library;

#ifdef LIBRARY
KEEP static long library_leaf(long value)
{
    OPAQUE(value);
    return value;
}

KEEP long in_library(long value)
{
    fflush(stdout);
    return library_leaf(value) + 1;
}
#else
struct table {
    step *first, *second;
};

static volatile long sink;

KEEP long leaf(long value)
{
    OPAQUE(value);
    return value + 1;
}

KEEP long other_leaf(long value)
{
    OPAQUE(value);
    return value + 2;
}

// Assembly that keeps a value in r11, as a retpoline does.
__asm__(".text; .type from_r11, @function; from_r11: .cfi_startproc; mov %r11, %rax; ret;"
        ".cfi_endproc; .size from_r11, . - from_r11");

// clang-format off
KEEP long jumps(long value) { return leaf(value + 1); }
KEEP long jumps_by_register(long value, step *next) { OPAQUE(next); return next(value); }
KEEP long jumps_by_first(long value, struct table *table) { return table->first(value); }
KEEP long jumps_by_second(long value, struct table *table) { return table->second(value); }
KEEP long jumps_to_library(long value) { return in_library(value); }
KEEP long jumps_to_libc(const char *text) { return (long)strlen(text); }
__attribute__((cold)) KEEP void rare(void) { sink++; }
// clang-format on

KEEP long has_cold_part(long value)
{
    if (sink >= 0) {
        rare();
        sink += getppid() < 0;
    }
    return leaf(value) + 1;
}

KEEP long keeps_r11(long value)
{
    long result;

    __asm__ volatile("mov %1, %%r11; sub $128, %%rsp; call from_r11; add $128, %%rsp"
                     : "=a"(result)
                     : "r"(value)
                     : "r11", "cc");
    return result;
}

KEEP void each_kind(void)
{
    static struct table table = {leaf, other_leaf};
    struct table *unknown = &table;
    const char *text = "text";

    for (long i = 0; i < 1000; i++) {
        step *choice = i % 4 ? jumps : leaf; // one site, whose callee may jump to its other callee
        void *block = malloc(i + 1);

        OPAQUE(choice);
        OPAQUE(unknown);
        OPAQUE(text);
        OPAQUE(block);
        free(block);
        sink += choice(i) + jumps(i) + jumps_by_register(i, i % 2 ? leaf : other_leaf);
        sink += jumps_by_first(i, unknown) + jumps_by_second(i, unknown);
        sink += in_library(i) + jumps_to_library(i) + jumps_to_libc(text) + has_cold_part(i);
        if (keeps_r11(i) != i)
            abort();
    }
}

// The argument says what happens between two rounds, or after one.
int main(int count, char **arguments)
{
    const char *then = count > 1 ? arguments[1] : "";

    each_kind();
    if (strcmp(then, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(then, "fork") == 0) { // with no handlers, so that only the kernel can tell
        pid_t child = _Fork();

        each_kind();
        return child == 0 ? 0 : waitpid(child, NULL, 0) != child;
    }
    return 0;
}
#endif
