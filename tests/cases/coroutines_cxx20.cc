// A C++20 generator is suspended and resumed 100 times. Compilers differ on what a
// call of the coroutine itself is, so only the ordinary functions around it are counted.
//
// flags -std=c++20
// expect calls square 100
// expect calls multiply 100
// expect calls Generator::next 101
// expect calls consume 100
// expect edge square multiply 100
// expect edge drain Generator::next 101
// expect edge drain consume 100
// expect edge main drain 1
// expect edge main report 1
// expect stdout total 338350
#include <coroutine>
#include <cstdio>
#include <cstdlib>

struct Generator {
    struct promise_type {
        int value = 0;

        Generator get_return_object()
        {
            return Generator{Handle::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        std::suspend_always final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
            std::abort();
        }

        std::suspend_always yield_value(int yielded)
        {
            value = yielded;
            return {};
        }
    };
    using Handle = std::coroutine_handle<promise_type>;

    Handle handle;

    bool next()
    {
        handle.resume();
        return !handle.done();
    }
};

static long total;

int multiply(int a, int b)
{
    return a * b;
}

int square(int n)
{
    return multiply(n, n);
}

Generator squares(int limit)
{
    for (int n = 1; n <= limit; n++)
        co_yield square(n);
}

void consume(int value)
{
    total += value;
}

void drain()
{
    Generator generator = squares(100);

    while (generator.next())
        consume(generator.handle.promise().value);
    generator.handle.destroy();
}

void report()
{
    std::printf("total %ld\n", total);
}

int main()
{
    drain();
    report();
}
