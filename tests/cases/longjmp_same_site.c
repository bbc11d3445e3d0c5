// One indirect call starts commands of different frame sizes, and each ends by a jump to the loop.
//
// expect edge main small 300
// expect edge main large 300
// expect edge main recursive 300
// expect edge recursive recursive 900
// expect edge small fail 300
// expect edge large fail 300
// expect edge recursive fail 300
#include <setjmp.h>

static jmp_buf prompt;
static volatile int next;

__attribute__((noinline)) static void fail(void)
{
    longjmp(prompt, 1);
}

static void small(int unused)
{
    (void)unused;
    fail();
}

static void large(int value)
{
    volatile char room[3000];

    room[value] = 1;
    fail();
}

static void recursive(int depth);
static void (*volatile commands[])(int) = {small, large, recursive};

static void recursive(int depth)
{
    if (depth == 0)
        fail();
    commands[2](depth - 1);
}

int main(void)
{
    setjmp(prompt);
    if (next < 900)
        commands[next++ % 3](3);
}
