// Never run: tests take its addresses, and write traces with figures of their own choosing.
#include <stdlib.h>

volatile int pot;

static inline __attribute__((always_inline)) void stir(void)
{
    pot += 2; // in stir
}

static void chop(void)
{
    pot++; // in chop
}

static void rinse(void)
{
    pot--; // in rinse
}

static void cook(void)
{
    chop();       // cook chops
    stir();       // cook stirs
    rinse();      // cook rinses
    pot = rand(); // in cook
}

int main(void)
{
    cook(); // main cooks
    chop(); // main chops
    return 0;
}
