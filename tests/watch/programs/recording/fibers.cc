// Runs watched calls on fibers, in the way that its argument names.
#include <ucontext.h>

#include "common.h"

enum { STACK = 64 << 10, ABANDONED = 50000 };

static ucontext_t home, contexts[2];
static char stacks[2][STACK];
static volatile int sum;

KEPT void fail()
{
    throw 1;
}

// The higher fiber catches an exception while the call of the lower one is suspended.
KEPT int watched_request(int fiber)
{
    swapcontext(&contexts[fiber], &home);
    try {
        if (fiber == 1)
            fail();
    } catch (int) {
        sum = 1;
    }
    return fiber + 10;
}

KEPT int watched_last()
{
    return sum;
}

static void body(int fiber)
{
    sum = watched_request(fiber);
}

static void start(int fiber)
{
    getcontext(&contexts[fiber]);
    contexts[fiber].uc_stack = {stacks[fiber], 0, STACK};
    contexts[fiber].uc_link = &home;
    makecontext(&contexts[fiber], (void (*)())body, 1, fiber);
    swapcontext(&home, &contexts[fiber]);
}

int main(int, char **words)
{
    if (strcmp(words[1], "catch") == 0) {
        start(1);
        start(0);
        swapcontext(&home, &contexts[1]);
    } else {
        for (int i = 0; i <= ABANDONED; i++)
            start(0);
    }
    swapcontext(&home, &contexts[0]);
    sum = watched_last();
}
