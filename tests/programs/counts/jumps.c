// Tail calls within a module, and into a library: this file again, with -DLIBRARY.
#define KEPT __attribute__((noinline))

int in_library(int x);

static volatile int sum;

#ifdef LIBRARY
int in_library(int x)
{
    return sum += x;
}
#else
KEPT int leaf(int x)
{
    return sum += x;
}

KEPT int near(int x)
{
    return leaf(x + 1);
}

KEPT int far(int x)
{
    return in_library(x + 1);
}

int main(void)
{
    int total = 0;

    for (int i = 0; i < 100; i++)
        total += near(i) + far(i);
    return total == 1;
}
#endif
