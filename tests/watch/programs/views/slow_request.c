// One request of 20,000 is slow, for two reasons that no average shows.
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile unsigned sink;

APART void rehash_step(int step)
{
    for (int round = 0; round < 2500; round++)
        sink += step;
}

APART void flush_log(void)
{
    usleep(5000);
    sink++;
}

APART void look_up(int id)
{
    sink += id;
}

APART int handle(int id)
{
    look_up(id);
    if (id == 12345) {
        for (int step = 0; step < 30000; step++)
            rehash_step(step);
        flush_log();
    }
    return id % 7;
}

int main(void)
{
    for (int id = 0; id < 20000; id++)
        sink += handle(id);
}
