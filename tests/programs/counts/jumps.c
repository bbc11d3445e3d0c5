// Tail calls within a module, and into a library: this file again, with -DLIBRARY.
// With -DPARITY, two functions jump to each other.
#define KEPT __attribute__((noinline))

int in_library(int x);

static volatile int sum;

#ifdef LIBRARY
int in_library(int x)
{
    return sum += x;
}
#elif defined(PARITY)
KEPT int is_odd(int x);

KEPT int is_even(int x)
{
    sum = x;
    return x == 0 ? 1 : is_odd(x - 1);
}

KEPT int is_odd(int x)
{
    sum = x;
    return x == 0 ? 0 : is_even(x - 1);
}

int main(void)
{
    for (volatile int i = 0; i < 3; i++)
        sum = is_even(1000);
    return 0;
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
