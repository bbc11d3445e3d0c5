// Once this is stripped, only `exported` has a symbol.
#include <unistd.h>

static volatile long total;

void exported(void)
{
    total++;
}

__attribute__((noinline)) static void first(void)
{
    total += getpid();
}

__attribute__((noinline)) static void second(void)
{
    total += getuid();
}

int main(void)
{
    first();
    second();
    return 0;
}
