// Functions that end in a jump, when gcc optimizes. With -DLIBRARY, one of their targets.
#include <stdlib.h>

#include "known.h"

#define KEPT __attribute__((noinline, used))

void in_library(int milliseconds);

int unhooked(int value);

#ifdef LIBRARY
__attribute__((noinline, no_instrument_function)) static int cube(int value)
{
    return value * value * value;
}

// gcc starts this with a call, as it does a function that has hooks.
__attribute__((no_instrument_function)) int unhooked(int value)
{
    return cube(value) + 1;
}

void in_library(int milliseconds)
{
    burn(milliseconds * MILLISECOND);
}
#else

enum { LONG_CHAIN = 3000000 };

static volatile int sink;

KEPT void works(int milliseconds)
{
    burn(milliseconds * MILLISECOND);
}

static void (*volatile by_pointer)(int) = works;

KEPT void direct(void)
{
    works(2);
}

KEPT void indirect(void)
{
    by_pointer(3);
}

KEPT void twice(void)
{
    burn(MILLISECOND);
    direct();
}

KEPT void to_library(void)
{
    in_library(4);
}

KEPT int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

KEPT void to_libc(int *numbers)
{
    qsort(numbers, 2, sizeof *numbers, compare);
}

KEPT void on_to_libc(int *numbers)
{
    sink++;
    to_libc(numbers);
}

KEPT __attribute__((no_instrument_function)) void calls_back(void (*callback)(void))
{
    callback();
    usleep(200); // long enough for the next hook to take the slow path
    callback();
    sink++;
}

KEPT void innermost(void)
{
    sink++;
}

KEPT void called_back_and_jumps(void)
{
    calls_back(innermost);
}

KEPT void jumps_first(void)
{
    calls_back(called_back_and_jumps);
}

KEPT void once_to_libc(void)
{
    usleep(1000);
}

KEPT int to_unhooked(int value)
{
    return unhooked(value);
}

KEPT void works_between_jumps(void)
{
    for (int i = 0; i < 10; i++) {
        sink = to_unhooked(i);
        burn(MILLISECOND);
        to_libc((int[]){2, 1});
        burn(MILLISECOND);
    }
}

KEPT void pong(int left);

KEPT void ping(int left)
{
    if (left > 0)
        pong(left - 1);
}

KEPT void pong(int left)
{
    sink++;
    ping(left - 1);
}

int main(void)
{
    for (int i = 0; i < 5; i++) {
        indirect();
        twice();
        to_library();
        on_to_libc((int[]){2, 1});
    }
    once_to_libc();
    jumps_first();
    works_between_jumps();
    ping(LONG_CHAIN);
    return 0;
}
#endif
