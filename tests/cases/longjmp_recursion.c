// A jump lands in the middle of a recursion, where live and dead frames are of one function.
//
// expect edge main walk 300
// expect edge walk walk 6000
// expect edge walk fail 300
// expect edge walk landed 300
// expect edge main between 300
#include <setjmp.h>

static jmp_buf on_error;
static volatile int sink;

static void fail(void)
{
    longjmp(on_error, 1);
}

static void landed(void)
{
    sink++;
}

static void between(void)
{
    sink++;
}

static void walk(int depth, int catcher)
{
    if (depth == catcher) {
        if (setjmp(on_error) != 0) {
            landed();
            return;
        }
    }
    if (depth == 20)
        fail();
    else
        walk(depth + 1, catcher);
    sink++;
}

int main(void)
{
    for (int i = 0; i < 300; i++) {
        walk(0, i % 20);
        between();
    }
}
