// Regions that an exception leaves: by the macro, and by a class of the program's own.
#include <cprof.h>

struct Phase {
    Phase()
    {
        cprof_region_begin("phase");
    }
    ~Phase()
    {
        ::cprof_region_end("phase");
    }
};

static volatile int done;

static __attribute__((noinline)) void fail()
{
    throw 1;
}

static __attribute__((noinline)) void attempt()
{
    CPROF_REGION("block");
    Phase phase;
    fail();
}

static __attribute__((noinline)) void after()
{
    done = 1;
}

int main()
{
    CPROF_REGION("all");
    for (int i = 0; i < 100; i++) {
        try {
            attempt();
        } catch (int) {
            after();
        }
    }
}
