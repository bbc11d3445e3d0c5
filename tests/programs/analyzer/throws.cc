// An exception ends inlined calls, again and again within one call of their host.
#define INLINED static inline __attribute__((always_inline))

static volatile int sink;

__attribute__((noinline)) static void check(int round)
{
    if (round % 2 != 0)
        throw round;
}

__attribute__((noinline)) static void complain()
{
    sink = 1;
}

INLINED void inner(int round)
{
    check(round); // call: inner check
}

INLINED void outer(int round)
{
    inner(round); // call: outer inner
}

INLINED void reply()
{
    sink = 2;
}

INLINED void serve(int round)
{
    try {
        outer(round);
    } catch (int) {
        complain(); // call: serve complain
    }
    reply(); // call: serve reply
}

int main()
{
    for (int round = 0; round < 100; round++)
        serve(round);
}
