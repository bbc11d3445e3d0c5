// Five requests, which are all among the slowest. Only the third calls flush_log, which sleeps.
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) void flush_log(void)
{
    usleep(20000);
    sink++;
}

__attribute__((noinline)) int handle(int id, const char *name)
{
    if (id == 3)
        flush_log();
    return id + name[0];
}

int main(void)
{
    for (int id = 1; id <= 5; id++)
        sink += handle(id, "</script>");
}
