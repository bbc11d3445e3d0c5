// `look_up` waits for memory, and `scramble` is what runs next. With an argument, the table fits in
// the cache.
#include <stdlib.h>

#include "known.h"

static unsigned *table, slots;
static volatile unsigned sink;

APART static unsigned look_up(unsigned slot)
{
    AND_RETURN();
    return table[slot];
}

APART static unsigned scramble(unsigned value, unsigned round)
{
    AND_RETURN();
    return (value + round) * 2654435761u >> 5 & (slots - 1);
}

APART static void fill(void)
{
    table = malloc(slots * sizeof *table);
    for (unsigned i = 0; i < slots; i++)
        table[i] = i * 40503u;
}

int main(int count, char **arguments)
{
    unsigned slot = 1;

    (void)arguments;
    slots = count > 1 ? 1u << 8 : 1u << 26;
    fill();
    for (unsigned round = 0; round < 1000000; round++)
        slot = scramble(look_up(slot), round);
    sink = slot;
    return 0;
}
