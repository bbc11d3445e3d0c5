// Calls whose values are easily lost or misnamed. The last one never ends.
#include <cprof.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile int sink;

APART int namesakes(int arg2, int, int)
{
    return sink = arg2;
}

APART int refuse(int number)
{
    if (number % 2)
        throw number;
    return number;
}

APART void bare()
{
    sink = 0;
}

APART void stop(int status)
{
    if (status == 0)
        _exit(status);
    sink = status;
}

APART void finish(int status)
{
    stop(status);
    sink = 0;
}

int main()
{
    namesakes(sink + 1, sink + 2, sink + 3);
    bare();
    for (int number = 0; number < 6; number++) {
        if (number == 4)
            cprof_snapshot("warm");
        try {
            sink = refuse(number);
        } catch (int) {
        }
    }
    stop(1);
    finish(0);
}
