// An ifunc resolver runs while the loader relocates, and preinit_array before any constructor.
//
// expect edge - choose 1
// expect edge - earliest 1
// expect edge earliest helper 1
// expect edge main chosen 3
// expect stdout total 7
#include <stdio.h>

static volatile int total;

static void helper(void)
{
    total++;
}

static void earliest(void)
{
    helper();
}

__attribute__((used, section(".preinit_array"))) static void (*preinit)(void) = earliest;

static void chosen(void)
{
    total += 2;
}

void (*choose(void))(void)
{
    return chosen;
}

void dispatch(void) __attribute__((ifunc("choose")));

int main(void)
{
    for (int i = 0; i < 3; i++)
        dispatch();
    printf("total %d\n", total);
}
