// Calls in layers, for filters to cut through.
#include <unistd.h>

#define KEPT __attribute__((noinline))

static volatile int count;

extern "C" KEPT void leaf()
{
    count = count + 1;
}

namespace store
{

KEPT void nap()
{
    usleep(30000);
}

struct Table {
    KEPT void scan()
    {
        for (int i = 0; i < 10; i++)
            leaf();
        nap();
        count = count + 1;
    }
};

} // namespace store

extern "C" KEPT void descend(int levels)
{
    if (levels > 1)
        descend(levels - 1);
    count = count + 1;
}

extern "C" KEPT void query()
{
    store::Table().scan();
    count = count + 1;
}

int main()
{
    query();
    query();
    descend(5);
    return 0;
}
