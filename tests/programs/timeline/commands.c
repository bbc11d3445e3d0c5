// Functions that end in tail calls. The argument picks a scene.
#include <cprof.h>
#include <string.h>
#include <unistd.h>

#define KEPT __attribute__((noipa)) static

enum { NAP_US = 10000, LINKS = 100 };

static volatile int sink;

KEPT void nap(void)
{
    usleep(NAP_US);
    sink++;
}

KEPT void slow_command(void)
{
    nap();
}

KEPT void syncs(void)
{
    usleep(NAP_US);
}

KEPT void sync_command(void)
{
    syncs();
}

KEPT void pong(int left);

KEPT void ping(int left)
{
    pong(left - 1);
}

KEPT void pong(int left)
{
    if (left > 1)
        ping(left - 1);
    else
        nap();
}

KEPT int pauses(void)
{
    cprof_pause();
    return getppid();
}

int main(int argc, char **argv)
{
    if (argc == 1) {
        for (int round = 0; round < 3; round++) {
            slow_command();
            sync_command();
        }
    } else if (strcmp(argv[1], "chain") == 0) {
        ping(LINKS);
    } else {
        sink = pauses();
        cprof_resume();
        nap();
    }
    return 0;
}
