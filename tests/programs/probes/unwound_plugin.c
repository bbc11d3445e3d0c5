// For unwound.c, with or without hooks. INNER names a function, and ROOM sizes its frame.
#include <cprof.h>

#include "scenarios.h"

#ifndef INNER
#define INNER inner
#define ROOM 200
#endif

APART static void INNER(void (*call_back)(size_t))
{
    char room[ROOM];

    USED(&room[0]);
    free(USED(malloc(ROOM)));
    free(USED(strdup(USED(&*"four"))));
    call_back(1);
    USED(0);
}

void enter(void (*call_back)(size_t))
{
    CPROF_REGION("region");

    INNER(call_back);
    USED(0);
}
