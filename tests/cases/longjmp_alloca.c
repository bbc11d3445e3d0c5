// After a jump, alloca lowers the stack pointer to each place where a dead frame once called from.
//
// expect edge attempt doomed 600
// expect edge doomed shared 600
// expect edge attempt shared 600
#include <alloca.h>
#include <setjmp.h>

static jmp_buf on_error;
static char *volatile sink;

__attribute__((noinline)) static void shared(void)
{
    sink = 0;
}

__attribute__((noinline)) static void doomed(void)
{
    shared();
    longjmp(on_error, 1);
}

__attribute__((noinline)) static void attempt(int size)
{
    if (setjmp(on_error) == 0)
        doomed();
    sink = alloca(size);
    shared();
}

int main(void)
{
    for (int i = 0; i < 600; i++)
        attempt(1 + i % 300);
}
