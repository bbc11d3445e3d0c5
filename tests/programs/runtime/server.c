// Answers each byte of its input with 100 calls. With an argument, it first closes what it did not
// open; with "fork", a child takes over before that.
#define _GNU_SOURCE
#include <stdio.h>
#include <unistd.h>

static void work(void)
{
    __asm__ volatile("");
}

static void answer(void)
{
    for (int i = 0; i < 100; i++)
        work();
}

static int await_request(void)
{
    puts("ready");
    fflush(stdout);
    return getchar() != EOF;
}

int main(int count, char **arguments)
{
    if (count > 1 && arguments[1][0] == 'f' && fork() != 0)
        return 0;
    if (count > 1)
        closefrom(3);
    while (await_request())
        answer();
}
