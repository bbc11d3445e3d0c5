// For -fsplit-stack: recursion that outgrows any fixed stack, with frames of several sizes.
#include <stdio.h>

static volatile long sum;

__attribute__((noinline)) static void leaf(void)
{
    sum++;
}

__attribute__((noinline)) static void wide(int at)
{
    volatile char room[70000];

    room[at] = 1;
    leaf();
    sum += room[at];
}

__attribute__((noinline)) static void descend(int depth)
{
    volatile char room[1500];

    room[0] = 1;
    if (depth % 100 == 0)
        wide(depth);
    if (depth > 1)
        descend(depth - 1);
    leaf();
    sum += room[0];
}

int main(void)
{
    descend(10000);
    printf("%ld\n", sum);
    return 0;
}
