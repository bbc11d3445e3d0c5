// getcontext and setcontext serve as setjmp and longjmp, on one stack, near its root and far from
// it.
//
// expect edge main attempt 300
// expect edge deep attempt 3
// expect edge attempt descend 303
// expect edge descend fail 303
// expect edge attempt recover 303
// expect edge main between 300
#include <ucontext.h>

static ucontext_t on_error;
static volatile int failed;

__attribute__((noinline)) static void fail(void)
{
    failed = 1;
    setcontext(&on_error);
}

__attribute__((noinline)) static void descend(void)
{
    fail();
}

static void recover(void)
{
    failed = 0;
}

static void between(void)
{
    failed = 0;
}

__attribute__((noinline)) static void attempt(void)
{
    getcontext(&on_error);
    if (!failed)
        descend();
    recover();
}

static void deep(int depth)
{
    if (depth > 0)
        deep(depth - 1);
    if (depth % 1000 == 1)
        attempt();
}

int main(void)
{
    deep(3000);
    for (int i = 0; i < 300; i++) {
        attempt();
        between();
    }
}
