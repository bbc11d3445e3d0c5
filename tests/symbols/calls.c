// Calls and variables to look for.
#include <unistd.h>

char table[100];
static int counter = 1;

__attribute__((noinline)) int own(void)
{
    return counter++;
}

int tail(void)
{
    return getppid();
}

int main(void)
{
    int sum = own() + getppid();
    return sum + own() + getppid() + table[getpid() % 100] == 0;
}
