// gcc would split each of these into a head, which it inlines, and a part.
#include <stdlib.h>

#define OPAQUE __attribute__((noinline))

static volatile long sink;
static volatile int rounds = 1000;

OPAQUE int leaf(int x)
{
    sink += x;
    return x;
}

#define LONG_WORK                                                                                  \
    for (int i = 0; i < 3; i++) {                                                                  \
        sink += rand() % 7;                                                                        \
        sink += rand() % 11;                                                                       \
        sink += rand() % 13;                                                                       \
        sink += rand() % 17;                                                                       \
        sink += rand() % 19;                                                                       \
        sink += rand() % 23;                                                                       \
        sink += rand() % 29;                                                                       \
    }

void guarded(int key)
{
    if (key % 10 != 0)
        return;
    LONG_WORK
    sink += leaf(key);
}

int nests(int depth)
{
    if (__builtin_expect(depth <= 0, 1))
        return 0;
    LONG_WORK
    sink += nests(depth - 1);
    return (int)sink;
}

void (*volatile guarded_pointer)(int) = guarded;
int (*volatile nests_pointer)(int) = nests;

OPAQUE void calls(int key)
{
    guarded(key);
    sink++;
}

OPAQUE void jumps(int key)
{
    guarded(key + 1);
}

int main(void)
{
    for (int i = 0; i < rounds; i++) {
        guarded_pointer(i);
        calls(i);
        jumps(i);
    }
    nests_pointer(rounds / 200);
    return 0;
}
