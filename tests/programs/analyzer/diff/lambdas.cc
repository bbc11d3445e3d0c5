// With -DNEW, a lambda is put before others, which the compiler then numbers anew.
#include <functional>
#include <thread>

volatile long sink;

__attribute__((noinline)) void repeat(const std::function<void()> &work, int times)
{
    while (times-- > 0)
        work();
}

int main()
{
    repeat([] { sink = 1; }, 100); // first
#ifdef NEW
    repeat([] { sink = 2; }, 7); // inserted
#endif
    repeat([] { sink = 3; }, 200);        // second
    repeat([] { sink = 4; }, 300);        // third
    std::thread([] { sink = 5; }).join(); // thread
}
