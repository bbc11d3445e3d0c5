// Code without unwind tables recurses, jumps, and takes signals. Old copies of a return address
// lie in the frame that it belongs to.
//
// flags -fno-asynchronous-unwind-tables -fno-unwind-tables
// expect edge main attempt 200
// expect edge attempt descend 200
// expect edge descend descend 1000
// expect edge attempt recover 200
// expect edge recover on_signal 200
#include <setjmp.h>
#include <signal.h>

static jmp_buf on_error;
static volatile int sink;

static void on_signal(int number)
{
    sink = number;
}

__attribute__((noinline)) static void descend(int depth)
{
    if (depth == 0)
        longjmp(on_error, 1);
    descend(depth - 1);
}

__attribute__((noinline)) static void recover(void)
{
    void *volatile room[2000];

    for (int i = 0; i < 2000; i++)
        room[i] = __builtin_return_address(0);
    raise(SIGUSR1);
}

static void attempt(void)
{
    if (setjmp(on_error) == 0)
        descend(5);
    recover();
}

int main(void)
{
    signal(SIGUSR1, on_signal);
    for (int i = 0; i < 200; i++)
        attempt();
}
