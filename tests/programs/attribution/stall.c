// `look_up` waits for memory, and `scramble` is what runs next.
#include <stdlib.h>

#include "known.h"

enum { SLOTS = 1 << 26 };

static unsigned *table;
static volatile unsigned sink;

APART static unsigned look_up(unsigned slot)
{
    AND_RETURN();
    return table[slot];
}

APART static unsigned scramble(unsigned value, unsigned round)
{
    AND_RETURN();
    return (value + round) * 2654435761u >> 5 & (SLOTS - 1);
}

APART static void fill(void)
{
    table = malloc(SLOTS * sizeof *table);
    for (unsigned i = 0; i < SLOTS; i++)
        table[i] = i * 40503u;
}

int main(void)
{
    unsigned slot = 1;

    fill();
    for (unsigned round = 0; round < 1000000; round++)
        slot = scramble(look_up(slot), round);
    sink = slot;
    return 0;
}
