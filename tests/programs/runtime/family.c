// A parent and two children, each of which calls work() as often as the argument says.
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void work(void)
{
    __asm__ volatile("");
}

int main(int count, char **arguments)
{
    int is_parent = fork() != 0;

    is_parent = is_parent && fork() != 0;

    for (int i = count > 1 ? atoi(arguments[1]) : 1; i > 0; i--)
        work();
    while (wait(NULL) > 0)
        continue;
    if (is_parent)
        printf("%d\n", getpid());
}
