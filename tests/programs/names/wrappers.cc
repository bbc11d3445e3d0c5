// Code that libraries run through wrappers, and algorithms that merely use some of the user's code.
// Tests find lines by the words in their comments.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <vector>

#define KEEP __attribute__((noinline))

static volatile long sink;
static long rounds;

#define WORK(step)                                                                                 \
    for (long round = 0; round < rounds; round++)                                                  \
    sink = sink / 3 + step

KEEP void repeat(int count, const std::function<void()> &action)
{
    while (count--)
        action();
}

namespace shop
{
struct Tally {
    void operator()() const // functor
    {
        WORK(1);
    }
};

struct Price {
    void operator()(int cents) const // bound
    {
        WORK(cents);
    }
};

struct Hash {
    size_t operator()(int key) const
    {
        return key * 31u;
    }
};
} // namespace shop

KEEP static void plain()
{
    WORK(2);
}

KEEP void use_functions()
{
    std::vector<int> owned(3);
    std::function<void()> copied = [owned] { WORK(owned.size()); }; // capturing

    repeat(2, [] { WORK(4); });        // first
    repeat(3, [] { WORK(5); });        // second
    repeat(4, []() KEEP { WORK(6); }); // apart
    repeat(5, shop::Tally());
    repeat(6, std::bind(shop::Price(), 7));
    repeat(7, std::function<void()>(copied));
    repeat(8, plain);
}

KEEP void use_threads()
{
    static std::once_flag once;
    std::packaged_task<void()> task([] { WORK(8); }); // packaged

    std::thread([](auto step) { WORK(step); }, 9).join(); // thread
    std::async(std::launch::async,
               [] { // async
                   WORK(10);
                   return std::unordered_map<int, int, shop::Hash>{{sink, 1}};
               })
        .get();
    std::call_once(once, [] { WORK(11); }); // once
    std::thread(std::move(task)).join();
#ifdef __cpp_lib_jthread
    std::jthread([] { WORK(12); }).join(); // jthread
#endif
}

KEEP void use_algorithms()
{
    std::vector<int> numbers(500);
    std::unordered_map<int, int, shop::Hash> table;

    std::generate(numbers.begin(), numbers.end(), std::rand);
    std::sort(numbers.begin(), numbers.end(), [](int left, int right) { return left > right; });
    std::for_each(numbers.begin(), numbers.end(), [&](int number) { table[number]++; });
    std::make_shared<shop::Tally>()->operator()();
}

int main(int argc, char **argv)
{
    rounds = argc > 1 ? std::atol(argv[1]) : 1;
    use_functions();
    use_threads();
    use_algorithms();
}
