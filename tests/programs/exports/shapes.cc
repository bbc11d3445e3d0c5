// What exports get wrong: recursion, a cycle, two functions of one name, and a second thread.
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

static volatile unsigned long sink;

static void spin(int rounds)
{
    for (int round = 0; round < rounds; round++)
        sink += round;
}

static void spin(double scale)
{
    spin(static_cast<int>(scale * 1000));
}

static void descend(int depth)
{
    spin(1000000); // descend calls spin
    if (depth > 0)
        descend(depth - 1);
}

static void pong(int depth);

static void ping(int depth)
{
    spin(500.0);
    if (depth > 0)
        pong(depth - 1);
}

static void pong(int depth)
{
    spin(500000);
    ping(depth);
}

template <typename Item>
struct Pages {
    static void touch(size_t count)
    {
        size_t size = count * sizeof(Item);

        memset(mmap(nullptr, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, size);
    }
};

static void *helper(void *)
{
    pthread_setname_np(pthread_self(), "helper");
    descend(2);
    return nullptr;
}

int main()
{
    pthread_t thread;

    pthread_create(&thread, nullptr, helper, nullptr);
    descend(9); // main calls descend
    ping(4);
    Pages<char>::touch(1 << 20);
    Pages<long>::touch(1 << 20); /* </script><!-- stays text */
    return pthread_join(thread, nullptr);
}
