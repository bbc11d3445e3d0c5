// With -DNEW, the program does more in the C++ library, in the way that its argument names.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

#ifdef NEW
#define IS_NEW true
#else
#define IS_NEW false
#endif

using Stock = std::map<std::string, int>;
volatile long sink;

__attribute__((noinline)) long count_of(const Stock &stock)
{
    return stock.count("17");
}

static inline long count_in_copy(const Stock &stock)
{
    return count_of(Stock(stock)); // copies
}

__attribute__((noinline)) void look_up(const Stock &stock, char change)
{
    sink = change == 'c';
    for (int round = 0; round < 30; round++)
        sink = sink + count_of(Stock(stock));
    for (int round = 0; round < 50; round++)
        sink = sink + count_of(Stock(stock));
#ifdef NEW
    for (int round = 0; change == 'c' && round < 20; round++)
        sink = sink + count_in_copy(stock); // asks for a copy
#endif
}

__attribute__((noinline)) void arrange(int size)
{
    std::vector<int> numbers(size);

    for (int index = 0; index < size; index++)
        numbers[index] = index * 7919 % 10007;
    std::sort(numbers.begin(), numbers.end()); // sorts
    sink = sink + numbers[0];
}

__attribute__((noinline)) void label(int count)
{
    for (int index = 0; index < 100; index++)
        sink = sink + (long)new char[20];
    for (int index = 0; index < count; index++)
        sink = sink + (long)new char[10]; // allocates
}

int main(int count, char **arguments)
{
    char change = IS_NEW ? arguments[count - 1][0] : ' ';
    Stock stock;

    for (int index = 0; index < 100; index++)
        stock[std::to_string(index)] = index;
    look_up(stock, change);
    arrange(change == 's' ? 10000 : 100);
    label(change == 'a' ? 40 : 10);
}
