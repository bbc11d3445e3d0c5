// Costs that lie in the C++ library, each caused by a line that a comment marks.
#include "basket.h"

#include <cstdlib>
#include <map>
#include <string>

using Prices = std::map<int, std::string>;

static volatile long sink;

__attribute__((always_inline)) static inline void fill(std::list<long> &basket, int count)
{
    for (int item = 0; item < count; item++)
        add_to(basket, item); // adds
}

__attribute__((always_inline)) static inline void spin(long turns)
{
    for (long turn = 0; turn < turns; turn++) // spins
        sink = sink + turn;                   // spins
}

__attribute__((noinline)) void stock()
{
    std::list<long> basket;

    fill(basket, 1000); // fills much
    fill(basket, 10);   // fills little
    sink = basket.back();
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the copy is what the tests look for
__attribute__((noinline)) void price(Prices prices)
{
    sink = (long)prices.size();
}

__attribute__((noinline)) void wait_in_line(long turns)
{
    spin(turns); // waits
    sink = 0;
}

int main(int, char **arguments)
{
    int rounds = atoi(arguments[1]);
    Prices prices;

    for (int item = 0; item < 50; item++)
        prices[item] = "a name that is too long for the string itself";
    stock(); // stocks
    for (int round = 0; round < rounds; round++)
        price(prices); // copies
    wait_in_line(atol(arguments[2]));
}
