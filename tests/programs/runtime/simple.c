// Makes 1,000 calls, and then runs its argument, if any, as a shell command.
#include <stdio.h>
#include <stdlib.h>

static volatile int total;

__attribute__((noinline)) void work(void)
{
    total++;
}

int main(int count, char **arguments)
{
    for (int i = 0; i < 1000; i++)
        work();
    printf("total %d\n", total);
    return count > 1 && system(arguments[1]) != 0;
}
