// A wild store ends the program with calls open.
//
// expect edge main work 1000
// expect edge main doomed 1
// expect edge doomed store 1
// expect exit -11
#include <sys/resource.h>

static int *volatile nowhere;
static volatile int sink;

static void work(void)
{
    sink++;
}

static void store(void)
{
    *nowhere = 1;
}

static void doomed(void)
{
    store();
}

int main(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (int i = 0; i < 1000; i++)
        work();
    doomed();
}
