// A child calls a function that its parent has called often enough to throttle.
#include <sys/wait.h>
#include <unistd.h>

static int tiny(int value)
{
    return value + 1;
}

static int in_child(void)
{
    return tiny(-1);
}

int main(void)
{
    for (int count = 0; count < 3000000;)
        count = tiny(count);
    if (fork() == 0)
        return in_child();
    return wait(NULL) < 0;
}
