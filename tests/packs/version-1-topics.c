// The program of version-1-topics.cprof: cprof-cc --coverage-lines -O0, then cprof run --heap
// --timeline.
#include <stdlib.h>
#include <unistd.h>

static void *kept[3];

static void serve(int request)
{
    if (request == 7)
        usleep(20000);
    if (request < 3)
        kept[request] = malloc(100);
}

void unused(void)
{
    abort();
}

int main(void)
{
    for (int request = 0; request < 30; request++)
        serve(request);
    return kept[0] == NULL;
}
