// The program that wrote watched-1.bin.zst and watched-light-1.bin.zst, whose profiles together are
// packs/version-1-watched.cprof. It was built with cprof-cc -O2, and run with --watch serve.
#include <unistd.h>

enum verb { GET, PUT };

static volatile int sink;

__attribute__((noinline)) void store(void)
{
    usleep(3000);
    for (int i = 0; i < 3000000; i++)
        sink++;
}

__attribute__((noinline)) int serve(double load, enum verb verb, const char *key)
{
    if (verb == PUT)
        store();
    sink += *key + (int)load;
    return verb == PUT;
}

int main(void)
{
    for (int call = 0; call < 100; call++)
        sink += serve(1000 + call / 2.0, call % 25 == 7 ? PUT : GET, call < 40 ? "tea" : "a \"b\"");
}
