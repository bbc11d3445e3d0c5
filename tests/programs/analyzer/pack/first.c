// With second.c: two static functions of one name, and a child process. With an argument, the
// program takes another path first, so that its runs meet functions in different orders.
#include <sys/wait.h>
#include <unistd.h>

void second(void);

static void helper(void)
{
}

int main(int count, char **arguments)
{
    (void)arguments;
    if (count > 1)
        second();
    for (int index = 0; index < 3; index++)
        helper();
    if (fork() == 0)
        second();
    else
        wait(NULL);
}
